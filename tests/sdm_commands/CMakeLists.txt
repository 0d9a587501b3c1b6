gridfold_pytest(commands)
gridfold_pytest(loading)
gridfold_pytest(surveys LABELS data)
