\name{pirp_result}
\alias{pirp_result}
\alias{save_result}
\alias{read_result}
\alias{plot.pirp_result}
\alias{as.data.frame.pirp_result}
\title{Results}
\description{
  A result is a list with the fields of pirp's JSON result, in nats. \code{results} has an entry for each member of a
  batch, and \code{lower}, \code{upper}, \code{converged} and \code{information} have a value for each. The fields of a
  lone member are also at the top. Rows count from 1, and a matrix's \code{weights} has one for every row.

  Bad input is a condition of class \code{pirp_input_error}, and every error has the class \code{pirp_error}. A stop before the
  tolerance is a \code{pirp_convergence_warning}. After Ctrl-C, the \code{interrupt} condition has the \code{result} so far.
}
\usage{
save_result(x, file, ..., prior = "all")
read_result(file)
\method{as.data.frame}{pirp_result}(x, row.names = NULL, optional = FALSE, ..., prior = "all")
\method{plot}{pirp_result}(x, ..., member = length(x$results), parameter = 1)
}
\arguments{
  \item{x}{A result.}
  \item{file}{Its extension picks the format: \code{.json}, \code{.csv}, \code{.npz}, \code{.stan}, or \code{.py} for PyMC.
    Only JSON can be read.}
  \item{...}{Options of the solver for \code{save_result}, and graphical parameters for \code{plot}.}
  \item{prior}{\code{"all"}, \code{"optimal"}, \code{"limit"}, \code{"pirp"}, \code{"jeffreys"} or \code{"joint"}.}
  \item{row.names, optional}{Not used.}
  \item{member, parameter}{Which member of a batch to plot, and along which parameter.}
}
\value{\code{save_result} returns \code{file}, and the data frame has a row for each atom or point.}
\examples{
found <- capacity(rbind(sent = c(1, 0), lost = c(0.5, 0.5)))
as.data.frame(found)
plot(found)
}
