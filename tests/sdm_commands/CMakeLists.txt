gridfold_pytest(commands)
gridfold_pytest(surveys LABELS data)
