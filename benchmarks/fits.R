# Prints the best time of one peer, in seconds: Rscript fits.R PEER FILE ROWS
arguments <- commandArgs(TRUE)
data <- as.data.frame(matrix(readBin(arguments[2], "double", 1e8), as.integer(arguments[3])))
names(data)[1:4] <- c("time", "event", "entry", "group")
X <- as.matrix(data[-(1:4)])
suppressMessages(library(survival))
y <- Surv(data$time, data$event)
point <- list(X = X[1, , drop = FALSE])

call <- switch(arguments[1],
  coxph.fit = function() {
    coxph.fit(X, y, NULL, NULL, NULL, coxph.control(), NULL, "efron", NULL, resid = FALSE)
  },
  coxph = function() {
    coxph(Surv(entry, time, event) ~ X + strata(group %% 10), data, cluster = group)
  },
  survfit = function() survfit(coxph(y ~ X), point),
  prop.odds = {
    suppressMessages(library(timereg))
    function() prop.odds(Event(time, event) ~ X, data, n.sim = 0)
  }
)
repeats <- max(1, ceiling(0.2 / max(0.001, system.time(call())[["elapsed"]])))
cat(min(replicate(2, system.time(for (k in seq_len(repeats)) call())[["elapsed"]])) / repeats)
