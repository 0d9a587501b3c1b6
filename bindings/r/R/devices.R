gridfold_devices <- function(device = NULL, check = FALSE) {
  found <- run_job("devices", options = list(device = device, check = check))$summary$devices
  do.call(rbind, lapply(found, function(each) list2DF(Filter(is.atomic, each))))
}

gridfold_available <- function() {
  tryCatch(nrow(gridfold_devices()) > 0, gridfold_no_device = function(error) FALSE)
}

gridfold_release_devices <- function() {
  invisible(.Call(C_release_devices))
}
