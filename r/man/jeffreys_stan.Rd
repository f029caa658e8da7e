\name{jeffreys_stan}
\alias{jeffreys_stan}
\title{The Jeffreys prior of a generalised linear model, as Stan code}
\description{
  Writes a \code{functions} block whose \code{pirp_lpdf} is the log density of the coefficients' Jeffreys prior, up to a
  constant, with any dispersion held fixed. Use it as \code{target += pirp_lpdf(beta);}.
}
\usage{
jeffreys_stan(formula, family = stats::binomial, data, weights, subset, offset,
              file = NULL)
}
\arguments{
  \item{formula}{A formula, or a fit from \code{\link[stats]{glm}}.}
  \item{family}{\code{binomial} with the link logit, probit, cloglog or cauchit; \code{poisson} or \code{Gamma} with the
    link log; or \code{gaussian} with the link identity or log.}
  \item{data, weights, subset, offset}{As for \code{\link[stats]{glm}}.}
  \item{file}{A \code{.stan} file to write it to. Long data go beside it, in a \code{.data.json}.}
}
\value{
  The code. Its attribute \code{coefficients} names the elements of \code{beta}. Where the data are too long to stand in
  the code, the attribute \code{data} is the list to add to Stan's, and the code's header says how to declare them.
}
\examples{
code <- jeffreys_stan(am ~ wt + hp, binomial, mtcars)
attr(code, "coefficients")
}
