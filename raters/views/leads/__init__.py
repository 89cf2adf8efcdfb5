"""The pages on which leads review codes, keep exemplars and watch raters."""
