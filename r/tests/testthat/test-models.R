coin <- list(
  maximize = "I(p; t)", n = c(1, 2),
  parameters = list(p = list(range = c(0, 1))),
  statistics = list(t = "binomial(n, p)")
)

test_that("a model may be a list, text, a file or an earlier result", {
  found <- solve_model(coin, tol = 1e-9)
  expect_equal(found$lower, log(c(2, 17 / 8)), tolerance = 1e-8)
  file <- tempfile(fileext = ".toml")
  writeLines(found$model, file)
  for (model in list(found$model, file, found)) {
    expect_equal(solve_model(model, n = 2, tol = 1e-10)$prior$atoms$p, c(0, 0.5, 1), tolerance = 1e-4)
  }
})

test_that("the priors tend to the arcsine law", {
  expect_equal(converge(coin, n = c(10, 100))$regime, "regular")
  at <- c(0.1, 0.5)
  expect_equal(limit(coin, at = list(p = at))$limit$density, dbeta(at, 0.5, 0.5), tolerance = 1e-6)
})

test_that("infinities are numbers", {
  expect_equal(limit(coin, at = list(p = c(0, 0.5)))$limit$density, c(Inf, 2 / pi), tolerance = 1e-6)
  rate <- list(
    maximize = "I(rate; t)", n = 1,
    parameters = list(rate = list(range = c(0, Inf))), statistics = list(t = "poisson(n * rate)")
  )
  expect_equal(limit(rate, at = list(rate = c(-1, 1, 4)))$limit$log_density, c(-Inf, 0, -log(2)), tolerance = 1e-6)
})

test_that("a prior is evaluated from a data frame or a result", {
  ends <- data.frame(p = c(0, 1), weight = c(0.25, 0.75))
  expect_equal(evaluate(coin, ends, n = 1)$information, -sum(ends$weight * log(ends$weight)))
  expect_equal(evaluate(coin, solve_model(coin))$information, log(c(2, 17 / 8)), tolerance = 1e-5)
})

test_that("results print, plot, become data frames, and are saved whole", {
  found <- solve_model(coin)
  expect_output(print(unserialize(serialize(found, NULL))), "0.75377")
  table <- as.data.frame(found)
  expect_equal(as.vector(tapply(table$weight, table$n, sum)), c(1, 1))
  expect_true(all(table$converged))
  expect_equal(read_result(save_result(found, tempfile(fileext = ".json"))), found)

  labelled <- capacity(rbind("007" = c(1, 0), "NA" = c(0, 1)))
  expect_equal(as.data.frame(labelled)[c("row", "label")], data.frame(row = 1:2, label = c("007", "NA")))
  pdf(NULL)
  on.exit(dev.off())
  for (result in list(found, limit(coin))) {
    plot(result)
    expect_true(par("usr")[1] < 0.05 && par("usr")[2] > 0.95)
  }
  expect_silent(plot(labelled, main = "A title"))
})

test_that("a data frame keeps labels that a spreadsheet would take for formulas", {
  labels <- c("+dose", "-dose", "'tis")
  expect_equal(as.data.frame(capacity(`rownames<-`(diag(3), labels)))$label, labels)
})

test_that("an error in a model names its line", {
  coin$statistics$t <- "binomial(n, q)"
  expect_error(solve_model(coin), "q", class = "pirp_input_error")
})
