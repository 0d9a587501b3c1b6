"""The R package as a guest in someone's session."""

from bindings.interpreters import interrupt_at_each_start, output, r_command, shown_on_a_terminal

START = """
    set.seed(1)
    Y <- matrix(runif(240) < 0.4, 60)
    fit <- function(epochs = 3, ...) suppressWarnings(jsdm(Y, factors = 1, epochs = epochs, ...))
    say <- function(...) { cat(..., sep = " "); cat("\\n"); flush(stdout()) }
"""


def test_loading_touches_neither_opencl_nor_signals():
    source = """
        state <- function() grep("^Sig(Blk|Ign|Cgt)", readLines("/proc/self/status"), value = TRUE)
        before <- state()
        library(gridfold)
        cat(identical(state(), before), any(grepl("pocl|LLVM", readLines("/proc/self/maps"))))
    """
    assert output(["Rscript", "-e", source.strip().replace("\n", ";")]) == "TRUE FALSE"


def test_ctrl_c_stops_a_job_even_while_it_compiles(tmp_path):
    source = f"""{START}
        for (round in 1:3) {{
            tryCatch({{ say("start"); fit(1e6) }}, interrupt = function(signal) say("stopped"))
            say(logLik(fit()))
        }}
    """
    lines = interrupt_at_each_start(r_command(source), POCL_CACHE_DIR=str(tmp_path))
    assert len(lines) == 3 and len(set(lines)) == 1


def test_a_forked_worker_works_or_is_told_why_not():
    source = f"""{START}
        work <- function(i) tryCatch(nobs(fit()),
            gridfold_device = function(error) grepl("makeCluster", error$message))
        for (round in 1:2) {{
            say(unlist(parallel::mclapply(1:2, work, mc.cores = 2)))
            fit()
        }}
    """
    assert output(r_command(source)) == "60 60\nTRUE TRUE\n"


def test_without_a_device_the_message_says_what_to_install(tmp_path):
    source = f"{START}say(gridfold_available(), tryCatch(fit(), gridfold_no_device = conditionMessage))"
    message = output(r_command(source), OCL_ICD_VENDORS=str(tmp_path))
    assert message.startswith("FALSE no OpenCL device") and "pocl-opencl-icd" in message


def test_a_terminal_gets_a_bar():
    assert "\r[" in shown_on_a_terminal(r_command(f"{START}fit(1e6)"), b" left")


def test_a_saved_fit_is_whole_in_a_new_process(tmp_path):
    show = "print(predict(saved, data.frame(x = 1:2 / 3))); print(summary(saved)); print(anova(saved))"
    make = "saved <- jsdm(Y, ~ splines::ns(x, 2), data.frame(x = runif(60)), factors = 1)"
    first = output(r_command(f"{START}{make}; saveRDS(saved, words[1]); {show}", tmp_path / "fit.rds"))
    assert output(r_command(f"saved <- readRDS(words[1]); {show}", tmp_path / "fit.rds")) == first


def test_a_thousand_fits_leave_memory_flat():
    source = f"""{START}
        resident <- function() {{ gc(); 4096 * scan("/proc/self/statm", quiet = TRUE)[2] }}
        for (number in 1:1200) {{
            if (number == 200) before <- resident()
            fit(seed = number, score_samples = 16)
        }}
        say(resident() - before)
    """
    assert float(output(r_command(source))) < 2**20
