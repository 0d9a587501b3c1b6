if(GRIDFOLD_PLOTS)
    gridfold_test(figures LINK gridfold_workflow_static PkgConfig::GRIDFOLD_CAIRO)
endif()
