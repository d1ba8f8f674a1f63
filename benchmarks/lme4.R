# For each behaviour in a table, the slope and standard error of lme4, and the seconds that a fit and a refit take.
# Arguments: the table, the model's other terms, and the file to write.
arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(lme4))
rows <- read.csv(arguments[1])
rows$outcome <- as.numeric(scale(rows$outcome))
control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")
fit_one <- function(name) {
  rows$behaviour <- as.numeric(scale(rows[[name]]))
  used <- rows[!is.na(rows$behaviour), ]
  model <- lmer(as.formula(paste("outcome ~ behaviour +", arguments[2])), used, control = control)
  permuted <- sample(used$outcome)
  seconds <- sum(system.time(suppressWarnings(refit(model, permuted, control = control)))[1:2])
  estimate <- coef(summary(model))["behaviour", ]
  data.frame(slope = estimate[[1]], standard_error = estimate[[2]], refit_seconds = seconds)
}
fits <- do.call(rbind, lapply(grep("^behaviour_", names(rows), value = TRUE), fit_one))
write.csv(fits, arguments[3], row.names = FALSE)
