\name{solve_model}
\alias{solve_model}
\alias{converge}
\alias{limit}
\alias{evaluate}
\title{Reference priors of a model}
\description{
  \code{solve_model} finds the best prior at each sample size, and \code{converge} adds its distance to the continuous
  priors. \code{limit} gives those continuous priors, and \code{evaluate} says what a given prior achieves.
}
\usage{
solve_model(model, ..., n = NULL, set = NULL, data = NULL)
converge(model, ..., n = NULL, set = NULL, data = NULL)
limit(model, ..., at = NULL, n = NULL, set = NULL, data = NULL)
evaluate(model, prior = "stated", ..., at = NULL, draws = NULL, n = NULL,
         set = NULL, data = NULL)
}
\arguments{
  \item{model}{The name of a model file, its text, a list with its keys, or an earlier result.}
  \item{...}{Options of the solver, as for \code{\link{capacity}}.}
  \item{n, set}{Sample sizes, and a named list of constants, in place of the model's. Several values make a batch.}
  \item{data}{A data frame or a named list of vectors and matrices, which adds to the model's data.}
  \item{at}{A data frame or named list of the points to report on. A vector goes by components, as \code{beta[1]}.}
  \item{prior}{\code{"stated"}, \code{"optimal"}, \code{"limit"}, \code{"pirp"} or \code{"jeffreys"}; an earlier result;
    or a data frame with a column for each parameter and one named \code{weight}.}
  \item{draws}{How many data sets to draw, where a result is simulated.}
}
\value{A \link{pirp_result}.}
\examples{
coin <- list(maximize = "I(p; t)", n = c(2, 10),
             parameters = list(p = list(range = c(0, 1))),
             statistics = list(t = "binomial(n, p)"))
converge(coin)
limit(coin, at = list(p = 0.5))$limit$density
evaluate(coin, "jeffreys")$information
}
