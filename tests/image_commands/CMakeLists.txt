gridfold_pytest(input)
gridfold_pytest(uvfits_tables)
gridfold_pytest(text_columns)
gridfold_pytest(dominant_weight)
gridfold_pytest(headers)
gridfold_pytest(real_files LABELS data)
gridfold_pytest(simulated)
gridfold_pytest(diagnosis)
gridfold_pytest(refinement)
gridfold_pytest(known_skies LABELS data)
gridfold_pytest(observed LABELS data)

# The GPU form is slow on a CPU, so only the two comparisons with MPoL run in both forms.
gridfold_register(references DEVICE LABELS data
                  COMMAND ${GRIDFOLD_PYTHON} -m pytest -q -p no:cacheprovider
                          ${CMAKE_CURRENT_SOURCE_DIR}/test_observed.py -k "briggs or (horseshoe and mpol)")
