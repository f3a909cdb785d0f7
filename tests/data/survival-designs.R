# Writes survival-designs.json. Run `Rscript survival-designs.R` in this folder.
suppressMessages({
  library(survival)
  library(rms)
  library(timereg)
})

# The design columns are made up from the row number; tests/survival/test_against_r.py repeats this.
lung <- read.csv("lung.csv")
lung <- lung[complete.cases(lung[c("ph_ecog", "wt_loss")]), ]
row <- seq_len(nrow(lung))
lung <- within(lung, {
  died <- status == max(status)
  month <- ceiling(time / 30)
  untied <- time + row / 1000
  entry <- floor(month * (row %% 4) / 5)
  count <- 1 + row %% 3
  weight <- 0.5 + (row %% 5) / 4
  width <- 1 + row %% 3
  lower <- ifelse(died, width * floor((month - 1) / width), month)
  upper <- ifelse(died, lower + width, Inf)
  first <- ifelse(month > 12 & row %% 4 > 0, 12, ifelse(month > 6 & row %% 4 != 1, 6, NA))
  second <- ifelse(month > 12, NA, ifelse(month > 6 | row %% 3 == 0, 12, 6))
  shift <- wt_loss / 50
  centre <- row %% 23
})
point <- data.frame(age = 60, ph_ecog = 1, sex = 2, shift = 0.1)
months <- c(3, 8, 15)
plain <- function(x) unname(as.numeric(x))

cox <- function(formula, weights = NULL) {
  data <- transform(lung, w = if (is.null(weights)) 1 else lung[[weights]])
  control <- coxph.control(eps = 1e-12, toler.chol = 1e-14)
  fit <- coxph(as.formula(formula), data, weights = w, control = control, model = TRUE)
  robust <- !is.null(fit$naive.var)
  found <- list(
    formula = formula, weights = weights, coef = plain(coef(fit)), se = plain(sqrt(diag(fit$var))),
    ordinary = plain(sqrt(diag(if (robust) fit$naive.var else fit$var))), loglik = fit$loglik[2],
    tests = plain(c(if (!robust) 2 * diff(fit$loglik), fit$wald.test,
                    if (robust) fit$rscore else fit$score)),
    concordance = plain(fit$concordance["concordance"])
  )
  curve <- survfit(fit, point, conf.type = "log-log")
  found$survival <- plain(summary(curve, months)$surv)
  found$quartiles <- plain(quantile(curve, 1:3 / 4, conf.int = FALSE))
  if (!robust) {  # survfit's band keeps the model's variance of the baseline in a robust fit
    found$low <- plain(summary(curve, months)$lower)
    found$high <- plain(summary(curve, months)$upper)
    later <- summary(survfit(fit, point, conf.type = "log-log", start.time = 3.5), 15)
    found$later <- plain(c(later$surv, later$lower, later$upper))
  }
  found
}

# Maximum likelihood under proportional hazards is a binary regression of each month at risk.
by_month <- function() {
  long <- survSplit(Surv(entry, month, died) ~ ., lung, cut = 1:40)
  long$cell <- paste(long$sex, long$month)
  long <- long[ave(as.numeric(long$died), long$cell) %% 1 > 0, ]
  fit <- glm(died ~ age + ph_ecog + cell + offset(shift), binomial("cloglog"), long, count,
             control = glm.control(1e-14, 100))
  list(coef = plain(coef(fit)[2:3]), loglik = -deviance(fit) / 2)
}

# orm models P(Y >= y), so its signs are reversed, and its loglog is proportional hazards.
families <- c(po = "logistic", probit = "probit", ph = "loglog", `reversed-ph` = "cloglog",
              cauchy = "cauchit")
ordinal <- function(link, outcome, weights = NULL) {
  data <- transform(lung, w = if (is.null(weights)) 1 else lung[[weights]])
  formula <- as.formula(paste(outcome, "~ age + ph_ecog"))
  fit <- orm(formula, data, family = families[[link]], weights = w, x = TRUE, y = TRUE,
             eps = 1e-11, gradtol = 1e-7, maxit = 200)
  errors <- function(fit) plain(sqrt(diag(vcov(fit)))[c("age", "ph_ecog")])
  found <- list(
    link = link, weights = weights, coef = -plain(tail(coef(fit), 2)), se = errors(fit),
    loglik = -tail(plain(fit$deviance), 1) / 2, ratio = plain(fit$stats["Model L.R."])
  )
  if (outcome == "month") {
    fit <- orm(formula, data, family = families[[link]], x = TRUE, y = TRUE, eps = 1e-11,
               gradtol = 1e-7, maxit = 200)
    found$sandwich <- errors(robcov(fit))
    found$clustered <- errors(robcov(fit, data$centre))
  }
  curve <- survest(fit, point, times = months)
  found[c("survival", "low", "high")] <- lapply(curve[c("surv", "lower", "upper")], plain)
  found
}

# With two inspection times the baseline has two levels, as a location and a scale do.
laws <- c(po = "logistic", probit = "gaussian", ph = "extreme", `student-t(df=3)` = "t")
inspected <- function(link) {
  refit <- function(weights) {
    arguments <- list(Surv(first, second, type = "interval2") ~ age + ph_ecog, lung,
                      weights = weights, dist = laws[[link]], control = survreg.control(200, 1e-14))
    do.call(survreg, c(arguments, if (laws[[link]] == "t") list(parms = 3)))
  }
  effects <- function(fit) plain(-coef(fit)[2:3] / fit$scale)
  fit <- refit(lung$weight)
  slopes <- cbind(0, -diag(2) / fit$scale, -effects(fit))
  # The robust errors are the infinitesimal jackknife's, from refits with each centre reweighted.
  shifts <- sapply(unique(lung$centre), function(k) {
    change <- 1e-3 * lung$weight * (lung$centre == k)
    (effects(refit(lung$weight + change)) - effects(refit(lung$weight - change))) / 2e-3
  })
  list(link = link, coef = effects(fit), se = sqrt(rowSums(shifts^2)), loglik = fit$loglik[2],
       ordinary = plain(sqrt(diag(slopes %*% fit$var %*% t(slopes)))))
}

odds <- function() {
  fit <- prop.odds(Event(untied, died) ~ age + ph_ecog, lung, n.sim = 0, Nit = 50)
  at <- findInterval(30 * months, fit$cum[, 1])
  list(coef = plain(fit$gamma), inverse_information = plain(fit$D2linv),
       robust = plain(sqrt(diag(fit$robvar.gamma))), odds = plain(fit$cum[at, 2]))
}

nonparametric <- function(fit) plain(summary(fit, months)$surv)
terms <- "~ age + ph_ecog"
packages <- c("survival", "rms", "timereg")
results <- list(
  versions = c(list(R = as.character(getRversion())),
               sapply(packages, function(name) packageDescription(name)$Version, simplify = FALSE)),
  coxph = list(
    ties = cox(paste("Surv(month, died)", terms)),
    strata = cox(paste("Surv(month, died)", terms, "+ strata(sex)")),
    offset = cox(paste("Surv(month, died)", terms, "+ offset(shift)")),
    counts = cox(paste("Surv(month, died)", terms), "count"),
    weights = cox(paste("Surv(month, died)", terms), "weight"),
    truncated = cox(paste("Surv(entry, month, died)", terms)),
    clusters = cox(paste("Surv(month, died)", terms, "+ cluster(centre)")),
    everything = cox(paste("Surv(entry, month, died)", terms, "+ strata(sex) + cluster(centre)"),
                     "weight")
  ),
  glm = by_month(),
  orm = list(
    uncensored = lapply(names(families), ordinal, "month"),
    right = lapply(names(families), ordinal, "Ocens(month, ifelse(died, month, Inf))", "count")
  ),
  survreg = lapply(names(laws), inspected),
  timereg = odds(),
  kaplan_meier = nonparametric(survfit(Surv(entry, month, died) ~ 1, lung, weights = count)),
  turnbull = nonparametric(survfit(Surv(lower, upper, type = "interval2") ~ 1, lung))
)
jsonlite::write_json(results, "survival-designs.json", auto_unbox = TRUE, digits = 12,
                     null = "null", pretty = 1)
