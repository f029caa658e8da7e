z <- rbind(sent = c(1, 0), lost = c(0.5, 0.5))
entropy <- function(p) -sum(p * log(p))

test_that("every form of a matrix gives the Z channel's capacity", {
  file <- tempfile(fileext = ".csv")
  write.table(z, file, sep = ",", row.names = FALSE, col.names = FALSE)
  forms <- list(z, file, as.data.frame(z), data.frame(input = rownames(z), z), Matrix::Matrix(z, sparse = TRUE))
  for (form in forms) {
    found <- capacity(form, tol = 1e-12)
    expect_equal(found$lower, log(1.25), tolerance = 1e-11)
    expect_equal(found$weights, c(0.6, 0.4), tolerance = 1e-5)
  }
  expect_equal(capacity(t(z), transpose = TRUE)$lower, log(1.25), tolerance = 1e-6)
})

test_that("a symmetric sparse matrix has both its halves", {
  flips <- Matrix::Matrix(rbind(c(0.9, 0.1), c(0.1, 0.9)), sparse = TRUE)
  expect_equal(capacity(flips)$lower, log(2) - entropy(c(0.1, 0.9)), tolerance = 1e-6)
})

test_that("a list and an array are batches", {
  expect_equal(capacity(list(z, diag(3)))$lower, log(c(1.25, 3)), tolerance = 1e-6)
  expect_equal(capacity(array(c(z, diag(2)), c(2, 2, 2)))$lower, log(c(1.25, 2)), tolerance = 1e-6)
})

test_that("an array's slices keep their names and labels, in either orientation", {
  slices <- list(first = cbind(z, 0), second = rbind(sent = c(0, 0, 1), lost = c(0.5, 0.5, 0)))
  stack <- simplify2array(slices)
  fields <- function(found) lapply(found$results, `[`, c("name", "lower", "prior", "weights"))
  expect_identical(fields(capacity(stack)), fields(capacity(slices)))
  expect_identical(fields(capacity(aperm(stack, c(2, 1, 3)), transpose = TRUE)), fields(capacity(slices)))
})

test_that("costs go by label, and budgets make a curve", {
  channel <- rbind(off = c(1, 0), on = c(0, 1))
  found <- capacity(channel, cost = c(on = 1, off = 0), budget = c(0.1, 0.2))
  expect_equal(found$lower, c(entropy(c(0.1, 0.9)), entropy(c(0.2, 0.8))), tolerance = 1e-6)
  expect_equal(found$results[[1]]$weights, c(0.9, 0.1), tolerance = 1e-5)
  expect_error(capacity(channel, cost = c(on = 1, of = 0), budget = 1), "off", class = "pirp_input_error")
})

test_that("groups are conditioned on", {
  expect_equal(capacity(diag(4), groups = c("a", "a", "b", "b"))$lower, log(2), tolerance = 1e-6)
})

test_that("a table is counts, with or without its margins, and agrees with its observations", {
  seen <- data.frame(key = rep(c("a", "b"), each = 400), time = rep(c("x", "y", "x", "y"), c(360, 40, 40, 360)))
  truth <- log(2) - entropy(c(0.1, 0.9))
  counts <- table(seen)
  listed <- as.data.frame(counts)
  for (found in list(capacity(counts), capacity(addmargins(counts)), capacity(seen, input = "key", output = 2),
                     capacity(listed, input = "key", output = "time", count = "Freq"))) {
    expect_equal(found$lower, truth, tolerance = 1e-6)
    expect_true(found$estimate$interval[1] < truth && truth < found$estimate$interval[2])
  }
})

test_that("noise has no capacity, and missing values are left out", {
  set.seed(1)
  noise <- data.frame(dose = rep(1:4, 300), response = c(NA, rnorm(1199)))
  found <- capacity(noise, input = "dose", output = "response")$estimate
  expect_equal(found$interval[1], 0)
  expect_equal(found$observations, 1199)
})

test_that("bad input is a condition that names the cause", {
  refused <- function(call, words) expect_error(call, words, class = "pirp_input_error")
  refused(capacity(rbind(c(1, 2), c(3, 5))), "`normalize`")
  refused(capacity(rbind(c(1, 0), c(NA, 1))), "row 2")
  refused(capacity(z, tolerance = 1), "no argument `tolerance`")
  refused(capacity(z, device = "tpu"), "must be one of")
  refused(capacity(matrix("a", 2, 2)), "must be numbers")
  refused(capacity(iris), "Species is text")
  refused(capacity(iris, input = "species", output = 1), "no column species")
  refused(capacity(data.frame(x = 1:2, y = c("1.5", "2")), input = "x", output = "y"), "numbers as text")
  refused(capacity(Titanic), "Freq")
})

test_that("a stop is a warning with true bounds, and Ctrl-C hands over the result so far", {
  slow <- outer(seq(0, 1, length.out = 2000), 0:200, function(p, k) dbinom(k, 200, p))
  expect_warning(found <- capacity(slow, method = "ba", tol = 1e-12, time_limit = 0.1),
                 class = "pirp_convergence_warning")
  truth <- capacity(slow)$lower
  expect_true(found$lower < truth && truth < found$upper)

  system(sprintf("(sleep 0.5; kill -INT %d)", Sys.getpid()), wait = FALSE)
  found <- tryCatch(capacity(slow, method = "ba", tol = 1e-12, time_limit = 30), interrupt = function(e) e$result)
  expect_equal(found$stop, "interrupted")
  expect_true(found$lower < truth && truth < found$upper)
})

test_that("a matrix's options are refused for observations", {
  seen <- data.frame(key = c(1, 1, 2, 2), time = c(1, 2, 3, 4))
  expect_error(capacity(seen, input = "key", output = "time", transpose = TRUE), "`transpose` is for a matrix")
  expect_error(capacity(seen, input = "key", output = "time", estimate = FALSE), "`estimate` is for a matrix")
})
