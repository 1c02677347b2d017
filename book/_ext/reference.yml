# The section that teaches each entry of api.md, as page#heading. The names omit "linreg.".
# A build stops at an entry that is not listed here, and at a heading that does not exist.

01-linear-model#the-data: [datasets.penguins]
01-linear-model#the-linear-model: [add_bias]
01-linear-model#the-mean-squared-error: [mse, Model.mse]
01-linear-model#the-loss-surface: [explore.line_and_loss]

02-simple-regression#r-squared: [r_squared, Model.r_squared]
02-simple-regression#regression-to-the-mean: [datasets.galton]
02-simple-regression#residual-plots: [datasets.anscombe]

03-multiple-regression#a-model-with-two-features:
  [fit, Model, Model.names, Model.theta, Model.__getitem__]
labs/lab-03#adjusted-r-squared: [Model.adjusted_r_squared]

04-normal-equation#the-normal-equation: [solvers.normal_equation]
04-normal-equation#the-gradient-of-the-loss: [solvers.mse_gradient]
04-normal-equation#mayers-27-equations: [datasets.mayer]
04-normal-equation#more-rows: [explore.new_samples]

05-polynomial-regression#a-line-is-not-enough: [datasets.co2]
05-polynomial-regression#a-parabola-for-carbon-dioxide: [polynomial_features]
05-polynomial-regression#overfitting: [explore.polynomial_degree]
05-polynomial-regression#extrapolation: [Model.predict]

06-projection-and-qr#what-the-picture-explains: [explore.turn_the_projection]
06-qr-factorisation#least-squares-by-qr: [solvers.qr, solvers.solve_triangular]

07-conditioning#longleys-test: [datasets.longley]
07-conditioning#the-cholesky-factorisation: [solvers.cholesky]
07-conditioning#centring-and-scaling: [Model.condition_number]

08-svd#exactly-dependent-columns: [Model.rank]
08-svd#computing-the-pseudo-inverse: [solvers.pseudo_inverse, solvers.svd]
08-svd#small-singular-values-amplify-noise: [explore.collinear_features]
labs/lab-08#which-minimum-norm-solution: [RankWarning]

10-gradient-descent#the-method: [solvers.gradient_descent]
10-gradient-descent#standardising-the-features: [explore.step_size, datasets.flights]
10-gradient-descent#mini-batches-and-decay: [solvers.descent_steps]

11-out-of-memory#stacking-the-factors-r: [summarize, Summary, Summary.merge, Summary.fit]
11-out-of-memory#a-table-of-two-gigabytes: [fit_chunks]
11-out-of-memory#recursive-least-squares: [recursive.rls_step]

12-validation-and-ridge#the-training-error-is-too-low: [datasets.tecator]
12-ridge-regression#penalising-large-coefficients: [Model.ridge]
12-ridge-regression#choosing-the-penalty: [explore.ridge_penalty]

13-uncertainty#the-covariance-matrix: [Model.covariance]
13-uncertainty#estimating-the-noise-level: [Model.degrees_of_freedom, Model.sigma, Model.stderr]
13-uncertainty#confidence-intervals: [Model.confidence_intervals, model.Coefficient.interval]
13-uncertainty#intervals-for-a-prediction: [Model.intervals, model.Intervals]
13-hypothesis-tests#the-t-test:
  - fit_formula
  - Model.rows
  - Model.table
  - Model.t_values
  - Model.p_values
  - model.Coefficient
  - model.Coefficient.t_value
  - model.Coefficient.p_value
13-hypothesis-tests#the-f-test: [Model.test, model.FTest]

14-diagnostics#a-fit-that-looks-convincing: [datasets.engel]
14-diagnostics#the-four-standard-plots: [plots.residuals]
14-diagnostics#cooks-distance: [Model.diagnose, model.Diagnostics, explore.drag_a_point]
14-unequal-and-correlated-errors#robust-standard-errors: [Model.robust]
14-unequal-and-correlated-errors#weighted-least-squares: [losses.weighted_fit]

15-whole-analysis#read-the-file: [datasets.path, datasets.penguins_raw]

16-groups-and-experiments#the-rand-experiment: [datasets.health_insurance]
16-groups-and-experiments#two-groups-the-t-test: [groups.t_statistic]
16-groups-and-experiments#several-groups-analysis-of-variance: [groups.anova]
16-panels#fixed-effects: [datasets.grunfeld]
16-panels#the-within-estimator: [groups.subtract_means, groups.within]
16-panels#the-design-effect: [explore.clustered_trials]
16-panels#cluster-robust-standard-errors: [groups.cluster_covariance]
16-natural-experiments#difference-in-differences:
  [groups.difference_in_differences, datasets.cholera]
16-natural-experiments#two-stage-least-squares: [groups.two_stage_least_squares]

17-choosing-features#searching-among-subsets: [selection.best_subset, selection.forward_stepwise]
17-choosing-features#choosing-the-size-aic-and-bic: [selection.aic, selection.bic]
17-shrinkage#the-lasso: [selection.lasso]
17-shrinkage#why-the-lasso-gives-zeros: [explore.lasso_and_ridge]
17-shrinkage#one-feature-soft-thresholding: [selection.soft_threshold]
17-shrinkage#choosing-the-penalty: [selection.lasso_path]
17-shrinkage#principal-component-regression: [selection.principal_component_regression]

18-curves-and-signals#splines-and-smoothing: [datasets.nile]
18-curves-and-signals#b-splines: [smoothing.bspline_basis]
18-curves-and-signals#a-roughness-penalty:
  [smoothing.difference_matrix, smoothing.tikhonov, smoothing.leverages, explore.roughness_penalty]
18-curves-and-signals#confidence-bands: [smoothing.standard_errors]
18-curves-and-signals#several-smooth-features: [smoothing.fourier_features]
18-inverse-problems#a-blurred-record-of-sunspots: [datasets.sunspots]
18-inverse-problems#equality-constraints: [constrained.equality_constrained]
18-inverse-problems#non-negative-least-squares: [constrained.nonnegative]

19-other-losses#one-outlier: [datasets.state_crime]
19-other-losses#iteratively-reweighted-least-squares: [losses.huber]
19-other-losses#choosing-the-threshold: [losses.robust_scale]
19-other-losses#quantile-regression: [losses.pinball_loss, losses.quantile]
19-other-losses#the-breakdown-point: [losses.least_trimmed_squares, explore.wild_rows]
19-other-losses#total-least-squares: [losses.total_least_squares]

20-nonlinear#the-gaussnewton-method: [nonlinear.gauss_newton, nonlinear.gauss_newton_steps]
20-nonlinear#the-general-case: [nonlinear.Guess]
20-nonlinear#the-levenbergmarquardt-method:
  - nonlinear.levenberg_marquardt
  - nonlinear.levenberg_marquardt_steps
  - differences.numerical_jacobian
  - explore.choose_a_start
  - datasets.nist.Problem
  - datasets.nist.Problem.predict
  - datasets.nist.problems
20-logistic-regression#a-model-for-a-probability: [nonlinear.sigmoid, datasets.election]
20-logistic-regression#fitting-by-reweighted-least-squares: [nonlinear.logistic]
20-logistic-regression#when-there-is-no-minimum: [ConvergenceWarning]
20-logistic-regression#standard-errors: [nonlinear.logistic_stderr]
20-logistic-regression#the-roc-curve: [nonlinear.roc_curve]

21-bayesian-regression#the-posterior-of-the-coefficients: [bayes.posterior]
21-bayesian-regression#a-line-from-three-penguins: [explore.prior_to_posterior]
21-bayesian-regression#predicting-a-new-observation: [bayes.predictive]

# What the book never explains.
nowhere: [plots.axes, plots.panels, plots.show_source, datasets.stack_loss]
