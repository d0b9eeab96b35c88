# docs/ holds pages of its own.
destination: build/site

template:
  bootstrap: 5

reference:
  - title: Fit
    contents:
      - histboost
      - hb_objective
      - update.histboost
      - hb_refit
      - hb_interrupted
      - histboost-data
      - histboost-automatic
      - histboost-ensembles
      - histboost-derived
      - histboost-survival
      - histboost-distributions
      - histboost-trends
      - histboost-clicks
      - histboost-checkpoints
  - title: Predict
    contents:
      - predict.histboost
      - hb_rank
      - hb_calibrate
  - title: Evaluate
    contents:
      - hb_evaluate
      - hb_metric
      - hb_cv
      - hb_tune
      - hb_rank_metrics
      - hb_compare
      - hb_trec_eval
  - title: Explain
    contents:
      - print.histboost
      - summary.histboost
      - hb_importance
      - hb_shap
      - hb_partial
      - hb_relativities
      - hb_trees
      - starts_with("plot.")
  - title: Data and files
    contents:
      - hb_data
      - hb_device_columns
      - hb_read_svmlight
      - hb_write_svmlight
      - trec-files
  - title: Serve
    contents:
      - histboost-serving
      - hb_save
      - hb_write_onnx
      - hb_sql
  - title: Other packages
    contents:
      - hb_read_lightgbm
      - hb_read_xgboost
      - hb_write_xgboost
      - histboost-parsnip
      - histboost-mlr3
      - histboost-tidiers
      - histboost-integrations
  - title: Devices and limits
    contents:
      - hb_devices
      - hb_mpi
      - histboost-limits
      - hb_csr
      - hb_quantile
