# A model behind a web interface. It scores a JSON array with an object for each row.
#
#     MODEL=$PWD/model.hbm Rscript -e 'plumber::pr_run(plumber::pr("plumber.R"), port = 8000)'

model <- histboost::hb_load(Sys.getenv("MODEL"))

#* @post /predict
#* @serializer json list(digits = NA, na = "null")
function(req, res) {
  tryCatch(
    as.data.frame(cbind(prediction = predict(model, req$body, device = "cpu", threads = 1))),
    histboost_error = function(refusal) {
      res$status <- 400
      list(error = cli::ansi_strip(conditionMessage(refusal)))
    }
  )
}
