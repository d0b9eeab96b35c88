#!/usr/bin/env Rscript
# From the project's root, runs the README's first R example with the installed package and saves its plot.
readme <- readLines("README.md")
start <- match("```r", readme)
example <- readme[start + seq_len(match("```", readme[-seq_len(start)]) - 1)]
set.seed(1)
figure <- eval(parse(text = example), new.env())
ggplot2::ggsave("man/figures/README-shap.png", figure, width = 6.4, height = 2.5, dpi = 100)
