set.seed(2)
trial <- data.frame(dose = rnorm(30), arm = gl(3, 10), tried = rpois(30, 4) + 1, years = runif(30, 1, 3))
trial$cured <- rbinom(30, trial$tried, 0.4)

# Half the log determinant of X'WX, with glm()'s own weights.
log_jeffreys <- function(fit, beta) {
  eta <- drop(model.matrix(fit) %*% beta) + if (is.null(fit$offset)) 0 else fit$offset
  weights <- fit$prior.weights * fit$family$mu.eta(eta)^2 / fit$family$variance(fit$family$linkinv(eta))
  determinant(crossprod(model.matrix(fit) * sqrt(weights)))$modulus[1] / 2
}

test_that("the model that is stated has the information of glm()'s", {
  fits <- list(
    glm(cbind(cured, tried - cured) ~ dose + arm, binomial, trial),
    glm(cured / tried ~ dose * arm, binomial("probit"), trial, weights = tried),
    glm(cured > 1 ~ dose, binomial("cloglog"), trial),
    glm(cured > 1 ~ dose, binomial("cauchit"), trial),
    glm(cured ~ dose + offset(log(years)), poisson, trial, weights = tried - 1),
    glm(years ~ dose, Gamma("log"), trial),
    glm(years ~ arm, gaussian("log"), trial, weights = tried)
  )
  for (fit in fits) {
    points <- rbind(coef(fit), coef(fit) / 2 + 0.3)
    at <- setNames(as.data.frame(points), sprintf("beta[%d]", seq_len(ncol(points))))
    density <- limit(glm_model(model.frame(fit), fit$family, fit$contrasts), at = at)$jeffreys$density
    expect_equal(diff(log(density)), diff(apply(points, 1, log_jeffreys, fit = fit)), tolerance = 1e-7)
    expect_match(jeffreys_stan(fit), "real pirp_lpdf")
  }
})

test_that("a formula gives the code of its fit, and names the coefficients", {
  code <- jeffreys_stan(cured / tried ~ dose + arm, "binomial", trial, weights = tried)
  expect_identical(code, jeffreys_stan(glm(cbind(cured, tried - cured) ~ dose + arm, binomial, trial)))
  expect_equal(attr(code, "coefficients"), c("(Intercept)", "dose", "arm2", "arm3"))
})

test_that("long data come beside the code", {
  long <- data.frame(y = 0:1, x = rnorm(12000))
  expect_true(any(lengths(attr(jeffreys_stan(y ~ x, binomial, long), "data")) >= 12000))
})

test_that("what has no such prior is refused", {
  expect_error(jeffreys_stan(cured ~ dose + I(2 * dose), poisson, trial), "rank", class = "pirp_input_error")
  expect_error(jeffreys_stan(years ~ dose, Gamma, trial), "inverse", class = "pirp_input_error")
})
