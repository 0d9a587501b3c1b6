gridfold_test(lifetimes LINK gridfold_workflow_static)
# These load the library into Python, which a sanitizer does not allow.
if(NOT GRIDFOLD_SANITIZE)
    gridfold_pytest(arrays)
    gridfold_pytest(jobs)
    gridfold_pytest(cancel)
endif()
