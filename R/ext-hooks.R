# histboost registers itself with these packages once both are loaded, in either order. It loads none of them.

registrars <- list(
  parsnip = function(...) register_with_parsnip(),
  marginaleffects = function(...) register_with_marginaleffects(),
  mlr3 = function(...) register_with_mlr3(),
  mlr3tuningspaces = function(...) register_tuning_spaces()
)

register_integrations <- function() {
  for (package in names(registrars)) {
    setHook(packageEvent(package, "onLoad"), registrars[[package]])
    # As in a hook, an error is printed but does not stop histboost from loading.
    if (isNamespaceLoaded(package)) try(registrars[[package]]())
  }
}

unregister_integrations <- function() {
  for (package in names(registrars)) {
    event <- packageEvent(package, "onLoad")
    setHook(event, Filter(function(hook) !identical(hook, registrars[[package]]), getHook(event)), "replace")
  }
  if (isNamespaceLoaded("mlr3")) {
    mlr3::mlr_learners$remove(intersect(c("classif.histboost", "regr.histboost"), mlr3::mlr_learners$keys()))
  }
  if (isNamespaceLoaded("mlr3tuningspaces")) {
    spaces <- mlr3tuningspaces::mlr_tuning_spaces
    spaces$remove(intersect(tuning_space_ids, spaces$keys()))
  }
}
