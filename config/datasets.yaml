# The public cohorts. docs/data-sources.md explains each key; any of them can be overridden in a config file.
# A column is `optional` unless nothing can be done without it.
datasets:
  # Ubels 2018
  ubels_outcomes:
    tables: [ubels]
    folds: Bortezomib
    columns:
      time: &efs_months {key: efs, number: true}
      event: &efs_event {key: efsi, number: true}
      arm: &ubels_arm {key: bortezomib, values: {"YES": bortezomib, "NO": control}}
      stratum: &ubels_stratum {key: stratify, values: {"1": HOVON, "0": TT}}
      trial: study
      published_class: {key: stlClassification, number: true}
      published_score: {key: ClassificationScore, number: true}
    expect:
      samples: 910
      values: {arm: {bortezomib: 407}, published_class: {"1": 180}}

  ubels_bortezomib:
    geo: [GSE2658, GSE19784]
    platform: GPL570
    mas5_from_cel: false # true: MAS5 from GSE19784's CEL files, in place of its deposited GCRMA values
    etabm1138: false # true: add the 30 patients that only ArrayExpress has
    tables: [ubels]
    folds: Bortezomib
    columns:
      time: *efs_months
      event: *efs_event
      arm: *ubels_arm
      stratum: *ubels_stratum
      batch: series
      trial: study
      subgroup: {key: [Subgrp7, cluster], optional: true}
      copies_1q21: {key: AMPIND, values: {2 copies: 2, 3 copies: 3, '4\+ copies': 4}, optional: true}
      iss: &iss
        key: iss
        like: \biss\b
        values: &stages {"(ISS|stage)? ?(I|1)": 1, "(ISS|stage)? ?(II|2)": 2, "(ISS|stage)? ?(III|3)": 3}
        optional: true
    expect:
      values: {batch: {GSE2658: 553, GSE19784: 327}, trial: {TotalTherapy2: 345}}

  commpass:
    expression: null
    samples: null
    obtain: MMRF CoMMpass needs a registration at research.themmrf.org; see docs/data-sources.md.
    folds: Lenalidomide
    supplied_columns:
      time: {key: time, number: true}
      event: {key: event, values: &flag {1|true|yes: 1, 0|false|no: 0}}
      arm: {key: arm, values: {lenalidomide|1|true|yes: lenalidomide, control|0|false|no: control}}
    required: [time, event, arm]
    supplied_expect:
      samples: 662
      values: {arm: {lenalidomide: 447}}

  # Sun 2019: times in days
  gse24080:
    geo: GSE24080
    platform: GPL570
    genes: true
    tables: [gse24080_sheet]
    columns: # 30.5 days a month gives the paper's Table 1
      time: {key: EFS TIME JUN2008, times: 30.5}
      event: {key: EFS CENSOR (1=event) JUN2008, number: true}
      os_time: {key: OS TIME JUN2008, times: 30.5, optional: true}
      os_event: {key: OS CENSOR (1=death) JUN2008, number: true, optional: true}
      age: &age {key: age, like: \bage\b, number: true, optional: true}
      sex: &sex {key: [sex, gender], like: \b(sex|gender)\b, values: &sexes {m|male|man: male, f|female|woman: female}, optional: true}
      iss: *iss
    required: [time, event]
    expect:
      samples: 559
      values: {event: {"1": 249}, os_event: {"1": 172}}
    supplied_columns: &challenge_columns
      sample: {key: [MA_geneLevelExpFileSamplId, RNASeq_geneLevelExpFileSamplId, Patient, sample]}
      time: {key: [D_PFS, time], number: true}
      event: {key: [D_PFS_FLAG, event], values: *flag}
      os_time: {key: [D_OS, os_time], number: true, optional: true}
      os_event: {key: [D_OS_FLAG, os_event], values: *flag, optional: true}
      age: {key: [D_Age, age], number: true, optional: true}
      sex: {key: [D_Gender, sex], values: *sexes, optional: true}
      iss: {key: [D_ISS, iss], values: *stages, optional: true}

  hovon65:
    geo: GSE19784
    platform: GPL570
    genes: true
    tables: [ubels, emc92_arrays]
    note: follow-up cut at 52.53 months
    columns:
      time: {key: efs, times: 30.4375}
      event: *efs_event
      iss: *iss
    required: [time, event]
    expect:
      samples: 282
      values: {event: {"1": 190}}
    supplied_columns: *challenge_columns

  emtab4032:
    reader: emtab4032
    platform: GPL6244
    genes: true
    columns: # the SDRF's times are months, although one is labelled years
      time:
        like: ^(?=.*\bmonth).*\b(ttp|time to progression)\b
        times: 30.4375
        otherwise:
          like: &ttp ^(?!.*(event|censor|status|flag|unit)).*\b(ttp|time to progression)\b
          times: 30.4375
      event:
        like: ^(?=.*(event|censor|status|flag)).*\b(ttp|progression)\b
        values: *flag
        otherwise:
          like: *ttp
          values: {".+": 1}
          note: a recorded time to progression counts as a progression
      os_time: {like: overall survival.*from diagnosis, times: 30.4375, optional: true}
      os_event: {key: patient alive, values: {"no": 1, "yes": 0}, optional: true}
      age: *age
      sex: *sex
      iss: *iss
    required: [time, event]
    expect:
      found: 151
      samples: 147
      medians: {time: 346, event: 1}
    supplied_columns: *challenge_columns

  mmrf:
    expression: null
    samples: null
    obtain: The DREAM challenge's MMRF tables need a Synapse login; see docs/data-sources.md.
    genes: true
    required: [time, event]
    supplied_columns: *challenge_columns

  # Mosquera 2020 and Simon 2005: times in years
  gse10846:
    geo: GSE10846
    platform: GPL570
    columns:
      time: {key: "Clinical info: Follow up years", number: true}
      event: {key: "Clinical info: Follow up status", values: {DEAD: 1, ALIVE: 0}}
      arm: {key: "Clinical info: Chemotherapy", values: {CHOP-Like Regimen: CHOP, R-CHOP-Like Regimen: R-CHOP, ".*": null}}
      age: *age
      sex: *sex
      coo:
        key: "Clinical info: Final microarray diagnosis"
        values: {GCB.*: GCB, ABC.*: ABC, Unclassified.*: Unclassified, ".*": null}
        optional: true
      stage: {key: "Clinical info: Stage", number: true, optional: true}
      ecog: {key: "Clinical info: ECOG performance status", number: true, optional: true}
      ldh_ratio: {key: "Clinical info: LDH ratio", number: true, optional: true}
      extranodal_sites: {key: "Clinical info: Number of extranodal sites", number: true, optional: true}
    required: [time, event, arm]
    expect:
      samples: 414
      values: {arm: {R-CHOP: 233}, event: {"1": 165}, coo: {GCB: 183, ABC: 167, Unclassified: 64}}

  gse23501:
    geo: GSE23501
    platform: GPL570
    columns:
      time: {key: overall_survival (years), number: true}
      event: {key: code_os, values: {dead|1: 1, alive|0: 0}}
      age: *age
      sex: *sex
      coo:
        key: molecular_subtype_by_gene_expression
        values: {GC.*|germinal.*: GCB, ABC.*|activated.*: ABC, "U.*|NC|no[nt].?class.*|type.*": Unclassified}
        optional: true
      stage:
        key: ipi_stage
        values:
          (stage )?(I|1) ?[ABESX]*: 1
          (stage )?(II|2) ?[ABESX]*: 2
          (stage )?(III|3) ?[ABESX]*: 3
          (stage )?(IV|4) ?[ABESX]*: 4
        optional: true
      treatment: {key: txprimary, optional: true}
    expect:
      samples: 69
      values: {event: {"1": 13}}

  # Borisov 2021
  gse159426:
    geo: GSE159426
    labels: null # a table of sample, response and regimen, in case GEO lacks them
    genes: true
    min_reads: 2500000
    later:
      patients: ["111", "115"]
      like: (?<!pre)(?<!pre.)(?<!before.)(?<!no.)(relaps|recurr)
    columns:
      response:
        like: respon
        values:
          '([sn]?CR|VGPR|R|1|good|complete|very good|responder)\b.*': 1
          '(PR|MR|NR|0|poor|partial|minimal|non.?responder)\b.*': 0
          (relaps|recurr).*: null
        optional: true
      response_category:
        like: respon
        values:
          '([sn]?CR|complete)\b.*': CR
          '(VGPR|very good)\b.*': VGPR
          '(PR|partial)\b.*': PR
          '(MR|minimal)\b.*': MR
          (relaps|recurr).*: null
        optional: true
      title: {key: title, optional: true}
      regimen:
        like: ^(?!.*respon).*(regimen|therapy|treatment)
        values: {".*PAD.*VCD.*|.*VCD.*PAD.*": PAD+VCD, ".*PAD.*": PAD, ".*VCD.*": VCD}
        optional: true
      age: *age
      sex: *sex
    expect:
      among: {passes_qc: 1, later: 0}
      samples: 53
      values: {response: {"1": 28, "0": 25}}

  gse120795:
    geo: GSE120795
    genes: true
    min_reads: 2500000
    containing: ["CD ?138", "plasma.?cell", marrow] # how the records name these cells is not confirmed
    columns: {tissue: {key: source, optional: true}, age: *age, sex: *sex}
    expect: {samples: 11}

  gse9782:
    geo: GSE9782
    platform: GPL96
    genes: true
    note: chip U133A only; minimal response counts as response
    columns:
      response: {key: PGx_Response, values: {CR|PR|MR: 1, NC|PD: 0, IE: null}}
      response_category: {key: PGx_Response, optional: true}
      arm: {key: treatment, values: {PS341: bortezomib, Dex: dexamethasone}}
      os_time: {key: Days_Survived_From_Randomization, number: true, optional: true}
      os_event: {key: "Did_Patient_Die(0=No,1=Yes)", number: true, absent: 0, optional: true}
      age: {key: Age_at_Randomization, number: true, optional: true}
      sex: *sex
    keep: {arm: bortezomib}
    required: [response]
    expect:
      found: 264
      samples: 169
      values: {response: {"1": 85}}

  gse68871:
    geo: GSE68871
    platform: GPL570
    genes: true
    columns:
      response: {key: response to vtd therapy, values: {CR|nCR|VGPR: 1, PR|SD: 0}}
      response_category: {key: response to vtd therapy, optional: true}
    expect:
      samples: 118
      values: {response: {"1": 69}}

  gse55145:
    geo: GSE55145
    reader: gse55145
    supplement: matrix_ifm67
    genes: true
    note: without the six patients marked `CR un`
    columns:
      response:
        key: post-induction (bortezomib) treatment response
        values: {(RCIF|RCEP|TBRP).*: 1, (RMin|stable|Prog).*: 0, CR un.*: null}
      batch: {key: microarray_batch, optional: true}
    required: [response]
    expect:
      found: 67
      samples: 61
      values: {response: {"1": 33}}

  gse19784_pad:
    geo: GSE19784
    platform: GPL570
    genes: true
    tables: [ubels]
    note: &event_as_response a progression or death counts as response, which the paper's counts imply
    columns: {response: *efs_event, time: *efs_months, event: *efs_event, arm: *ubels_arm, iss: *iss}
    keep: {arm: bortezomib}
    expect:
      samples: 169
      values: {response: {"1": 108}}

  gse2658_tt3:
    geo: GSE2658
    platform: GPL570
    genes: true
    tables: [ubels]
    note: *event_as_response
    columns: {response: *efs_event, time: *efs_months, event: *efs_event, arm: *ubels_arm}
    keep: {arm: bortezomib}
    expect:
      samples: 208
      values: {response: {"1": 55}}
