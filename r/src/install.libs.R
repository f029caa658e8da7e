destination <- file.path(R_PACKAGE_DIR, paste0("libs", R_ARCH)) # nolint: object_usage_linter.
dir.create(destination, recursive = TRUE, showWarnings = FALSE)
file.copy(c(Sys.glob(c("pirp.so", "libpirp*", "symbols.rds"))), destination, overwrite = TRUE)
