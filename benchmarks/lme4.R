# For each behaviour in a table, the slope and standard error of lme4, and the seconds that a fit and a refit take.
# `given_other` is its slope with its other side in the model too.
# Arguments: the table, the model's other terms, and the file to write.
arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(lme4))
rows <- read.csv(arguments[1])
rows$outcome <- as.numeric(scale(rows$outcome))
control <- lmerControl(calc.derivs = FALSE, check.conv.singular = "ignore")

# As lmer, but the term (1 | anyone) gives an intercept to the rows of a participant in either role.
fit <- function(formula, used) {
  used$anyone <- used$participant
  parts <- lFormula(formula, used, control = control)
  term <- match("anyone", names(parts$reTrms$cnms))
  if (!is.na(term)) {
    places <- (parts$reTrms$Gp[term] + 1):parts$reTrms$Gp[term + 1]
    partner <- factor(used$partner, levels(parts$reTrms$flist$anyone))
    parts$reTrms$Zt[places, ] <- parts$reTrms$Zt[places, ] + fac2sparse(partner, drop.unused.levels = FALSE)
  }
  deviance <- do.call(mkLmerDevfun, parts)
  mkMerMod(environment(deviance), optimizeLmer(deviance, calc.derivs = FALSE), parts$reTrms, parts$fr)
}

fit_one <- function(name) {
  rows$behaviour <- as.numeric(scale(rows[[name]]))
  used <- rows[!is.na(rows$behaviour), ]
  model <- fit(as.formula(paste("outcome ~ behaviour +", arguments[2])), used)
  permuted <- sample(used$outcome)
  seconds <- sum(system.time(suppressWarnings(refit(model, permuted, control = control)))[1:2])
  estimate <- coef(summary(model))["behaviour", ]
  used$other <- as.numeric(scale(used[[sub("behaviour", "other", name)]]))
  used$other[is.na(used$other)] <- 0
  both <- suppressMessages(fit(as.formula(paste("outcome ~ behaviour + other +", arguments[2])), used))
  data.frame(given_other = fixef(both)[["behaviour"]], slope = estimate[[1]], standard_error = estimate[[2]], refit_seconds = seconds)
}
fits <- do.call(rbind, lapply(grep("^behaviour_", names(rows), value = TRUE), fit_one))
write.csv(fits, arguments[3], row.names = FALSE)
