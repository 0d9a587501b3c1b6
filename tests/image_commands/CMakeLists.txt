gridfold_pytest(input)
gridfold_pytest(uvfits_tables)
gridfold_pytest(text_columns)
gridfold_pytest(dominant_weight LABELS own-form)
gridfold_pytest(headers)
gridfold_pytest(own_penalty)
gridfold_pytest(real_files LABELS data own-form)
gridfold_pytest(simulated LABELS own-form)
gridfold_pytest(diagnosis LABELS own-form)
gridfold_pytest(refinement LABELS own-form)
gridfold_pytest(pointing LABELS own-form)
gridfold_pytest(lines LABELS own-form)
gridfold_pytest(errors LABELS own-form)
set(selfcal ${GRIDFOLD_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_selfcal.py)
gridfold_register(selfcal LABELS own-form COMMAND ${selfcal} -k "not test_real")
gridfold_register(real_selfcal LABELS data own-form COMMAND ${selfcal} -k test_real)
gridfold_pytest(known_skies LABELS data own-form)
gridfold_pytest(observed LABELS data own-form)

# The GPU form is slow on a CPU, so only the two comparisons with MPoL run in both forms.
gridfold_register(references DEVICE LABELS data
                  COMMAND ${GRIDFOLD_PYTHON} -m pytest -q -p no:cacheprovider
                          ${CMAKE_CURRENT_SOURCE_DIR}/test_observed.py -k "briggs or (horseshoe and mpol)")

add_executable(print_origins print_origins.c)
target_link_libraries(print_origins PRIVATE gridfold_io)
gridfold_pytest(origins LABELS data)

if(GRIDFOLD_MEASUREMENT_SETS)
    set(sets ${GRIDFOLD_PYTHON} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/test_measurement_sets.py)
    gridfold_register(measurement_sets COMMAND ${sets} -k "not real")
    gridfold_register(real_measurement_sets LABELS data COMMAND ${sets} -k real)
endif()
