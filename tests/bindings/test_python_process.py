"""The package as a guest in someone's interpreter."""

from bindings.interpreters import interrupt_at_each_start, output, python_command, shown_on_a_terminal

START = """
        import numpy as np, gridfold, os, sys, warnings
        warnings.simplefilter("ignore")
        Y = np.random.default_rng(0).random((60, 4)) < 0.4
        def fit(**keywords):
            return gridfold.sdm.fit(Y, **{"factors": 1, "epochs": 3} | keywords)
"""
ENDLESS = "fit(epochs=10**6)"


def test_importing_touches_neither_opencl_nor_signals():
    source = """
        import numpy, re
        def state():
            return re.findall("Sig(?:Blk|Ign|Cgt).*|Threads.*", open("/proc/self/status").read())
        before = state()
        import gridfold
        print(state() == before, "OpenCL" in open("/proc/self/maps").read())
    """
    assert output(python_command(source)) == "True False\n"


def test_ctrl_c_stops_a_job_even_while_it_compiles(tmp_path):
    source = f"""{START}
        for _ in range(3):
            try:
                print("start")
                {ENDLESS}
            except KeyboardInterrupt:
                print("stopped")
            print(fit().summary["log_likelihood"])
    """
    lines = interrupt_at_each_start(python_command(source), POCL_CACHE_DIR=str(tmp_path))
    assert len(lines) == 3 and len(set(lines)) == 1


def test_threads_run_beside_a_job_and_fit_side_by_side():
    source = f"""{START}
        import concurrent.futures, time
        alone = [fit(seed=seed, epochs=400).summary["log_likelihood"] for seed in range(3)]
        with concurrent.futures.ThreadPoolExecutor(3) as threads:
            fits = [threads.submit(fit, seed=seed, epochs=400) for seed in range(3)]
            turns = 0
            while not all(each.done() for each in fits):
                turns += 1
                time.sleep(0.001)
        print(turns > 20, [each.result().summary["log_likelihood"] for each in fits] == alone)
    """
    assert output(python_command(source)) == "True True\n"


def test_a_forked_worker_works_or_is_told_why_not():
    source = f"""{START}
        import multiprocessing
        def work(_):
            try:
                return fit().summary["epochs"]
            except gridfold.DeviceError as error:
                return "spawn" in str(error)
        for _ in range(2):
            with multiprocessing.get_context("fork").Pool(1) as workers:
                print(workers.map(work, [0]))
            fit()
    """
    assert output(python_command(source)) == "[3]\n[True]\n"


def test_without_a_device_the_message_says_what_to_install(tmp_path):
    source = f"""{START}
        try:
            fit()
        except gridfold.DeviceError as error:
            print(error.code, error)
    """
    message = output(python_command(source), OCL_ICD_VENDORS=str(tmp_path))
    assert message.startswith("no-device") and "pocl-opencl-icd" in message and "gridfold[cpu]" in message


def test_a_terminal_gets_a_bar():
    assert "\r[" in shown_on_a_terminal(python_command(f"{START}        {ENDLESS}"), b" left")


def test_a_notebook_gets_a_bar():
    source = f"""
        from jupyter_client.manager import start_new_kernel
        manager, client = start_new_kernel()
        # By default a kernel aborts the cells that reach it just after one has failed.
        client.execute({"if True:" + START + "        " + ENDLESS!r}, stop_on_error=False)
        while " left" not in (text := client.get_iopub_msg(timeout=300)["content"].get("text", "")):
            pass
        manager.interrupt_kernel()
        print("\\r[" in text, client.get_shell_msg(timeout=300)["content"]["ename"])
        print(client.execute_interactive("fit(quiet=True)", output_hook=len)["content"]["status"])
        manager.shutdown_kernel(now=True)
    """
    assert output(python_command(source)) == "True KeyboardInterrupt\nok\n"


def test_a_thousand_fits_leave_memory_flat():
    source = f"""{START}
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        for number in range(1100):
            if number == 100:
                before, files = resident(), len(os.listdir("/proc/self/fd"))
            model = fit(seed=number, plots=number % 20 == 0, score_samples=16)
            model.coefficients
            if number % 10 == 0:
                model.simulate(np.zeros((5, 1)))
        print(resident() - before, len(os.listdir("/proc/self/fd")) - files)
    """
    growth, files = map(int, output(python_command(source)).split())
    assert growth < 2**20 and files == 0
