# The variants of a fit: under MPI, with a checkpoint, continuing a model, and learning from clicks.
#
# The steps of a fit that a variant changes are S3 generics, and their default methods are the plain fit. A request or
# problem has a class for each variant that it uses, and each variant is one file of methods, which mostly add to
# NextMethod(). So the plain path neither mentions a variant nor runs any of its code.

# The class for each field that turns a variant on. The methods of an earlier class wrap those of a later one.
variant_classes <- c(
  cluster = "hb_distributed",
  checkpoint = "hb_checkpointed",
  init = "hb_continued",
  position = "hb_clicks",
  propensity = "hb_propensities"
)

# `class` is "hb_request" or "hb_problem".
with_variants <- function(fields, class) {
  is_used <- !vapply(names(variant_classes), function(field) is.null(fields[[field]]), NA)
  structure(fields, class = c(unname(variant_classes[is_used]), class))
}

variant_fields <- function(request) unclass(request)[intersect(names(variant_classes), names(request))]
