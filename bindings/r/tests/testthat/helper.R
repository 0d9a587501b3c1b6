survey <- simulate_community(sites = 300, species = 6, factors = 2, seed = 3)
responses <- survey$Y
sites <- cbind(survey$data,
  area = exp(survey$coords[, 1]), soil = factor(rep(c("sand", "clay", "peat"), 100), c("sand", "clay", "peat"))
)
fit <- jsdm(responses, ~ env1 + env2 + env3, data = sites, factors = 2)
