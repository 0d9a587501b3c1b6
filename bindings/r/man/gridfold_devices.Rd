\name{gridfold_devices}
\alias{gridfold_devices}
\alias{gridfold_available}
\alias{gridfold_release_devices}
\title{OpenCL Devices}
\description{
Lists the devices, or says whether there is any. A device stays open after a fit, so that the next starts at once, until
\code{gridfold_release_devices} closes it.
}
\usage{
gridfold_devices(device = NULL, check = FALSE)
gridfold_available()
gridfold_release_devices()
}
\arguments{
  \item{device}{A selector, such as \code{"gpu:all"}. By default every device is listed.}
  \item{check}{Whether to test each device on known answers. Do this once on a new GPU.}
}
\details{
No GPU has run gridfold yet: its code for GPUs is verified on CPU runtimes only.
}
\value{
\code{gridfold_devices} gives a data frame, whose \code{id} any function takes as its option \code{device}. \code{gridfold_available} gives \code{TRUE} or \code{FALSE}.
}
\examples{
if (gridfold_available()) withAutoprint({
  gridfold_devices()
})
}
