if(GRIDFOLD_PLOTS)
    gridfold_test(figures LINK gridfold_plot gridfold_io_static PkgConfig::CAIRO)
endif()
