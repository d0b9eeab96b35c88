# The objective, and how a response becomes the engine's labels.

is_labels <- function(y) is.factor(y) || is.character(y) || is.logical(y)

response_classes <- function(y) {
  if (is.character(y)) {
    return(used_labels(y))
  }
  if (!is.factor(y)) {
    return(sort(unique(as.vector(if (is.logical(y)) y else as.double(y)))))
  }
  used <- labels_occur(coded_labels(y), length(y), NULL)
  if (!all(used)) {
    cli::cli_inform(
      "Dropped the response level{?s} {.val {levels(y)[!used]}}, which no row has.",
      class = "histboost_message"
    )
  }
  unique(as_utf8(levels(y)[used]))
}

# A description of the response: `objective`, `outputs`, and for classification its `classes` and the `positive` one.
learn_response <- function(y, objective, positive, has_query) {
  if (!is_labels(y) && !is.numeric(y)) {
    abort(c("The response must be numeric, logical, a factor or character.", x = "It is {describe(y)}."), "response")
  }
  objective <- objective %||%
    if (has_query) {
      "lambdarank"
    } else if (!is_labels(y)) {
      "squared"
    }
  response <- if (isTRUE(objective %in% c("squared", ranking_objectives))) {
    list(objective = objective, outputs = 1L)
  } else {
    learn_classes(y, objective)
  }
  if (response$objective == "logistic") {
    response$positive <- find_positive(positive, response$classes)
  } else if (!is.null(positive)) {
    abort("{.arg positive} is only for the {.val logistic} objective. Leave it out.", "argument")
  }
  response$ordered <- is.ordered(y)
  response
}

learn_classes <- function(y, objective) {
  is_share <- identical(objective, "logistic") && is.numeric(y) && min(y) >= 0 && max(y) <= 1
  classes <- if (is_share) c(0, 1) else response_classes(y)
  check_limit(length(classes), "classes", "y")
  if (length(classes) < 2) {
    abort(c("The response has the single class {.val {classes}}.", i = "Add rows of another class."), "response")
  }
  objective <- objective %||% if (length(classes) == 2) "logistic" else "softmax"
  if (objective == "logistic" && length(classes) > 2) {
    abort(
      c(
        "The {.val logistic} objective needs two classes, or proportions from 0 to 1.",
        x = "The response has {length(classes)} distinct values.",
        i = "Use {.val softmax} for more classes."
      ),
      "response"
    )
  }
  if (is.numeric(classes) && objective == "softmax") {
    check_rows(any(classes != trunc(classes)), y != trunc(y), y, "y", "classes, so a factor or whole numbers")
  }
  list(objective = objective, outputs = if (objective == "softmax") length(classes) else 1L, classes = classes)
}

class_labels <- function(classes) if (is.numeric(classes)) sprintf("%.15g", classes) else as_utf8(as.character(classes))

find_positive <- function(positive, classes) {
  if (is.null(positive)) {
    return(2L)
  }
  if (is.atomic(positive) && length(positive) == 1) {
    positive <- class_labels(as.vector(positive))
  }
  match(check_choice(positive, "positive", class_labels(classes)), class_labels(classes))
}

encode_response <- function(y, response) {
  classes <- response$classes
  if (is.null(classes)) {
    if (!is.numeric(y) && !is.logical(y)) {
      abort(
        c(
          "The {.val {response$objective}} objective needs a numeric response.",
          x = "It is {describe(y)}.",
          i = "Convert it to numbers, or for classes use {.val logistic} or {.val softmax}."
        ),
        "response"
      )
    }
    return(check_range(as.double(y), "y", "finite"))
  }
  if (response$objective == "logistic" && identical(classes, c(0, 1)) && !is.factor(y) && !is.character(y)) {
    shares <- check_range(as_numbers(y, "y"), "y", "from 0 to 1", 0, 1)
    return(if (response$positive == 2) shares else 1 - shares)
  }
  code_of_class <- if (response$objective == "logistic") 1:2 == response$positive else seq_along(classes) - 1
  encode_classes(y, class_labels(classes), as.double(code_of_class))
}

encode_classes <- function(y, labels, code_of_class) {
  distinct <- if (is.factor(y)) levels(y) else unique(y)
  codes <- engine_lookup(
    code_of_class[match_stored(class_labels(distinct), labels)],
    if (is.factor(y)) y else match(y, distinct)
  )
  check_rows(anyNA(codes), is.na(codes), y, "y", "one of the classes seen in training")
  codes
}

# Gradients are single-precision numbers. Within these bounds they neither overflow nor vanish.
check_gradient_range <- function(targets, objective) {
  weight <- max(targets$weights %||% 1)
  spread <- if (objective == "squared") diff(engine_range(targets$labels)) else 1
  sizes <- c(weight, if (spread > 0) spread * weight)
  if (any(sizes < 1e-30 | sizes > 1e30)) {
    abort(
      c(
        "The largest weight, alone and times the range of the response, must be from 1e-30 to 1e30.",
        x = "The range is {spread} and the largest weight {weight}.",
        i = "Rescale the response or {.arg weights}."
      ),
      "value"
    )
  }
}
