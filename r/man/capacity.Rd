\name{capacity}
\alias{capacity}
\title{The capacity of a channel, or of measured data}
\description{
  Finds the distribution of inputs that carries the most information, with a lower and an upper bound.
  Counts and observations also get an estimate for the process behind them, with a 95\% interval.
}
\usage{
capacity(x, ..., input = NULL, output = NULL, count = NULL, given = NULL,
         categories = NULL, groups = NULL, cost = NULL, budget = NULL,
         normalize = is.table(x), estimate = TRUE, transpose = FALSE,
         totals = NULL, header = NULL, labels = NULL)
}
\arguments{
  \item{x}{A matrix, sparse matrix, table, data frame or file, with a row for each input. A list of those is a batch,
    and so is an array, by its third index. With \code{input} and \code{output}, a row for each observation.}
  \item{...}{Options of the solver: \code{tol}, \code{method}, \code{device}, \code{columns}, \code{seed},
    \code{threads}, \code{time_limit}, \code{memory_limit} and \code{checkpoint}, as on the command line.}
  \item{input, output, given}{Columns of observations, by name or number. The information is conditional on \code{given}.}
  \item{count}{The column that says how often each row was seen.}
  \item{categories}{Columns whose numbers are only names.}
  \item{groups}{A value for each column of a matrix, to condition on. Names are matched to the columns'.}
  \item{cost, budget}{A cost for each input, and bounds on its mean. Names are matched to the inputs'.
    For several constraints, a list of each.}
  \item{normalize}{Whether the rows are counts or other weights, and not probabilities.}
  \item{estimate}{Whether counts get an estimate.}
  \item{transpose}{Whether the inputs are in the columns.}
  \item{totals, header, labels}{Whether there are margins, and whether a file has a header and row names, where that is
    ambiguous.}
}
\value{A \link{pirp_result}.}
\examples{
capacity(rbind(c(1, 0), c(0.5, 0.5)))
capacity(iris, input = "Species", output = "Petal.Width")$estimate
}
