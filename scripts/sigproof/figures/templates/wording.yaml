# What the methods add to a model's summary. docs/methods has the whole account.
models:
  profile: >-
    The dense part is a ridge regression on capped z-scores, with more weight for variable and co-expressed genes. The
    sparse part is a spike-and-slab regression that lets a few genes have large effects. The data set the weight of
    each part, so nothing was tuned.
  interaction: >-
    It sums a few effects, each averaged over its candidate genes and shapes (Wang 2020), and fits prognosis beside
    benefit. The score is the predicted benefit against the average patient's. Nothing was tuned.
  panel: >-
    Well-measured genes were added one at a time, each to explain most of what remained of that model's score, and
    weighted by ridge regression. It scores one patient from its own genes alone, whatever the depth or loading.

# A report lists each reference whose key occurs in its text.
references:
  Aalen and Johansen 1978: Aalen OO, Johansen S. An empirical transition matrix for non-homogeneous Markov chains based on censored observations. Scand J Stat 1978;5:141–150.
  Anders and Huber 2010: Anders S, Huber W. Differential expression analysis for sequence count data. Genome Biol 2010;11:R106.
  Besag and Clifford 1991: Besag J, Clifford P. Sequential Monte Carlo p-values. Biometrika 1991;78:301–304.
  Blanche 2013: Blanche P, Dartigues JF, Jacqmin-Gadda H. Estimating and comparing time-dependent areas under receiver operating characteristic curves for censored event times with competing risks. Stat Med 2013;32:5381–5397.
  Borisov 2021: Borisov N, et al. Machine learning applicability for classification of PAD/VCD chemotherapy response using 53 multiple myeloma RNA sequencing profiles. Front Oncol 2021.
  Collins 2024: "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated guidance for reporting clinical prediction models that use regression or machine learning methods. BMJ 2024;385:e078378."
  Freidlin and Simon 2005: "Freidlin B, Simon R. Adaptive signature design: an adaptive clinical trial design for generating and prospectively testing a gene expression signature for sensitive patients. Clin Cancer Res 2005;11:7872–7878."
  Grambsch and Therneau 1994: Grambsch PM, Therneau TM. Proportional hazards tests and diagnostics based on weighted residuals. Biometrika 1994;81:515–526.
  Harrell 1982: Harrell FE, Califf RM, Pryor DB, Lee KL, Rosati RA. Evaluating the yield of medical tests. JAMA 1982;247:2543–2546.
  Heagerty 2000: Heagerty PJ, Lumley T, Pepe MS. Time-dependent ROC curves for censored survival data and a diagnostic marker. Biometrics 2000;56:337–344.
  Higgins and Thompson 2002: Higgins JPT, Thompson SG. Quantifying heterogeneity in a meta-analysis. Stat Med 2002;21:1539–1558.
  Ishwaran 2008: Ishwaran H, Kogalur UB, Blackstone EH, Lauer MS. Random survival forests. Ann Appl Stat 2008;2:841–860.
  Johnson 2007: Johnson WE, Li C, Rabinovic A. Adjusting batch effects in microarray expression data using empirical Bayes methods. Biostatistics 2007;8:118–127.
  McShane 2005: McShane LM, Altman DG, Sauerbrei W, Taube SE, Gion M, Clark GM. Reporting recommendations for tumor marker prognostic studies (REMARK). J Natl Cancer Inst 2005;97:1180–1184.
  Mosquera Orgueira 2020: Mosquera Orgueira A, et al. Improved personalized survival prediction of patients with diffuse large B-cell lymphoma using gene expression profiling. BMC Cancer 2020. doi:10.1186/s12885-020-07492-y.
  Schemper and Smith 1996: Schemper M, Smith TL. A note on quantifying follow-up in studies of failure time. Control Clin Trials 1996;17:343–346.
  Schoenfeld 1983: Schoenfeld DA. Sample-size formula for the proportional-hazards regression model. Biometrics 1983;39:499–503.
  Simon 2005: Simon R. Roadmap for developing and validating therapeutically relevant genomic classifiers. J Clin Oncol 2005;23:7332–7341.
  Simon and Maitournam 2004: Simon R, Maitournam A. Evaluating the efficiency of targeted designs for randomized clinical trials. Clin Cancer Res 2004;10:6759–6763.
  Sun 2019: Sun C, et al. Prognostic model for multiple myeloma progression integrating gene expression and clinical features. GigaScience 2019.
  Tibshirani 1997: Tibshirani R. The lasso method for variable selection in the Cox model. Stat Med 1997;16:385–395.
  Ubels 2018: Ubels J, et al. Predicting treatment benefit in multiple myeloma through simulation of alternative treatment effects. Nat Commun 2018;9:2943.
  Venet 2011: Venet D, Dumont JE, Detours V. Most random gene expression signatures are significantly associated with breast cancer outcome. PLoS Comput Biol 2011;7:e1002240.
  Vickers and Elkin 2006: "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for evaluating prediction models. Med Decis Making 2006;26:565–574."
  Wang 2020: Wang G, Sarkar A, Carbonetto P, Stephens M. A simple new approach to variable selection in regression, with application to genetic fine mapping. J R Stat Soc B 2020;82:1273–1300.
  Westfall and Young 1993: "Westfall PH, Young SS. Resampling-based multiple testing. New York: Wiley; 1993."

# Item: [topic, where, what is left to the author]. A place is the name of a figure or a table,
# or the first word of a heading of the methods. Those that a report lacks are dropped.
checklists:
  REMARK:
    credit: After the 20 items of McShane and colleagues (2005).
    items:
      1: [Marker and aims, "", All of it]
      2: [Source of the patients and criteria, Patients flow, Their source and the criteria for the cohort]
      3: [Treatments and how they were chosen, "", All of it]
      4: [Specimens and their storage, "", All of it]
      5: [Assay, Expression, "Protocol, quality control and blinding"]
      6: [Selection of cases and follow-up, characteristics, The design and the dates]
      7: [Endpoints, Patients reading, Their clinical definitions]
      8: [Candidate variables, Patients Expression, Any that were tried outside this run]
      9: [Sample size, Patients answer, The reason for it]
      10: ["Statistics, assumptions and missing data", Patients Models Validation Statistical, ""]
      11: [Marker values and cut-offs, Models formula, ""]
      12: [Flow of patients and events, flow by_class effects, Exclusions before the files were made]
      13: [Characteristics and missing values, characteristics, "Any that the table lacks, such as stage"]
      14: [The marker against standard variables, by_class, "Variables that are not covariates"]
      15: [Univariable results, kaplan_meier response_rates performance regression, ""]
      16: [Multivariable results, regression, ""]
      17: [The marker beside standard variables, regression, ""]
      18: [Checks and internal validation, performance permutations checks, ""]
      19: [Interpretation and limits, answer, The discussion]
      20: [Implications, trial_sizes, The discussion]
  TRIPOD+AI:
    credit: After the 27 items of Collins and colleagues (2024).
    items:
      1: [Title, "", All of it]
      2: [Abstract, answer, Its text]
      3a–c: ["Context, intended use and inequalities", "", All of it]
      4: [Aims, "", All of it]
      5a–b: [Sources and dates, Patients, Where and when the data were gathered]
      6a–c: ["Setting, eligibility and treatments", flow, All but the exclusions made here]
      7: [Preparation of the data, Expression reading, Any done beforehand]
      8a–c: [The outcome and its assessment, Patients, "Its definition, assessors and blinding"]
      9a–c: [The predictors and their measurement, Patients Expression, "How, when and by whom they were measured"]
      10: [Sample size, Patients answer, The reason for it]
      11: [Missing data, Patients Expression flow, ""]
      12a: [Division of the data, Validation, ""]
      12b: [Handling of predictors, Patients Expression, ""]
      12c: [Model building and internal validation, Models Validation, Why this model was chosen]
      12d: [Methods for differences between centres, cohorts, ""]
      12e: [Measures of performance, Statistical, ""]
      12f: [Updating for new data, external, ""]
      12g: [How predictions were computed, Validation formula, ""]
      13: [Class imbalance, Patients, ""]
      14: [Fairness, covariate_levels, The approach and its reasons]
      15: [Output and thresholds, Models, ""]
      16: [Training against evaluation data, characteristics, Differences in setting and criteria]
      17: [Ethical approval, "", All of it]
      18a–e: ["Funding, interests, protocol, registration and data", "", All of it]
      18f: [Code, Software, Where the study file can be had]
      19: [Patient and public involvement, "", All of it]
      20a: [Flow of participants, flow, ""]
      20b–c: [Characteristics in each cohort, characteristics, "Dates, and any demographics that the table lacks"]
      21: [Numbers in each analysis, performance regression effects, ""]
      22: [The full model, formula expected signature calculator, Terms of reuse]
      23a: [Performance with intervals, performance classification calibration covariate_levels, ""]
      23b: [Differences between centres, cohorts, ""]
      24: [Results of updating, external, ""]
      25: [Interpretation, answer, The discussion]
      26: [Limits, answer checks, The discussion]
      27a–b: [Poor input and the user's part, calculator, How it would be used in care]
      27c: [Next steps, trial_sizes, The discussion]
