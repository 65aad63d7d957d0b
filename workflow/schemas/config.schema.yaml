# Written by `make schema` from sigproof.config.Config.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  Column:
    additionalProperties: false
    description: "How one column follows from the source's keys. A bare string is\
      \ short for `{key: \u2026}`."
    properties:
      key:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        default: []
        title: Key
      like:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Like
      values:
        additionalProperties:
          anyOf:
          - type: integer
          - type: number
          - type: string
          - type: 'null'
        default: {}
        title: Values
        type: object
      number:
        default: false
        title: Number
        type: boolean
      times:
        anyOf:
        - type: number
        - type: 'null'
        default: null
        title: Times
      absent:
        anyOf:
        - type: integer
        - type: number
        - type: string
        - type: 'null'
        default: null
        title: Absent
      missing:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        default: []
        title: Missing
      optional:
        default: false
        title: Optional
        type: boolean
      otherwise:
        anyOf:
        - $ref: '#/$defs/Column'
        - type: 'null'
        default: null
      note:
        default: ''
        title: Note
        type: string
    title: Column
    type:
    - object
    - string
  Counts:
    additionalProperties: false
    description: The patient counts that a paper or the depositors give.
    properties:
      found:
        anyOf:
        - type: integer
        - type: 'null'
        default: null
        title: Found
      among:
        additionalProperties:
          anyOf:
          - type: integer
          - type: number
          - type: string
        default: {}
        title: Among
        type: object
      samples:
        anyOf:
        - type: integer
        - type: 'null'
        default: null
        title: Samples
      values:
        additionalProperties:
          additionalProperties:
            type: integer
          type: object
        default: {}
        title: Values
        type: object
      medians:
        additionalProperties:
          exclusiveMinimum: 0
          type: number
        default: {}
        title: Medians
        type: object
    title: Counts
    type: object
  Dataset:
    additionalProperties: false
    properties:
      geo:
        anyOf:
        - items:
            pattern: ^GSE\d+$
            type: string
          type: array
        - pattern: ^GSE\d+$
          type: string
        default: []
        title: Geo
      platform:
        anyOf:
        - pattern: ^GPL\d+$
          type: string
        - type: 'null'
        default: null
        title: Platform
      supplement:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Supplement
      reader:
        anyOf:
        - enum:
          - gse55145
          - emtab4032
          type: string
        - type: 'null'
        default: null
        title: Reader
      mas5_from_cel:
        default: false
        title: Mas5 From Cel
        type: boolean
      etabm1138:
        default: false
        title: Etabm1138
        type: boolean
      cdf:
        default: https://aroma-project.org/data/annotationData/chipTypes/HG-U133_Plus_2/HG-U133_Plus_2.cdf.gz
        title: Cdf
        type: string
      genes:
        default: false
        title: Genes
        type: boolean
      tables:
        default: []
        items:
          enum:
          - ubels
          - emc92_arrays
          - gse24080_sheet
          type: string
        title: Tables
        type: array
      labels:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Labels
      columns:
        additionalProperties:
          anyOf:
          - $ref: '#/$defs/Column'
          - type: 'null'
        default: {}
        title: Columns
        type: object
      containing:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        - type: 'null'
        default: null
        title: Containing
      keep:
        additionalProperties:
          anyOf:
          - items:
              anyOf:
              - type: integer
              - type: number
              - type: string
            type: array
          - anyOf:
            - type: integer
            - type: number
            - type: string
          - type: 'null'
        default: {}
        title: Keep
        type: object
      required:
        default: []
        items:
          type: string
        title: Required
        type: array
      min_reads:
        anyOf:
        - type: integer
        - type: 'null'
        default: null
        title: Min Reads
      later:
        anyOf:
        - $ref: '#/$defs/Later'
        - type: 'null'
        default: null
      folds:
        anyOf:
        - enum:
          - Bortezomib
          - Lenalidomide
          type: string
        - type: 'null'
        default: null
        title: Folds
      expect:
        anyOf:
        - $ref: '#/$defs/Counts'
        - type: 'null'
        default: null
      note:
        default: ''
        title: Note
        type: string
      stand_in:
        default: ''
        title: Stand In
        type: string
      expression:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Expression
      samples:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Samples
      supplied_columns:
        additionalProperties:
          anyOf:
          - $ref: '#/$defs/Column'
          - type: 'null'
        default: {}
        title: Supplied Columns
        type: object
      supplied_expect:
        anyOf:
        - $ref: '#/$defs/Counts'
        - type: 'null'
        default: null
      obtain:
        default: ''
        title: Obtain
        type: string
    title: Dataset
    type: object
  Item:
    additionalProperties: false
    description: 'One job of a paper: `build` in sigproof.papers.<paper>.<module>
      turns its needs into outputs and claims.'
    properties:
      module:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Module
      figures:
        default: []
        items:
          type: string
        title: Figures
        type: array
      tables:
        default: []
        items:
          type: string
        title: Tables
        type: array
      studies:
        default: []
        items:
          type: string
        title: Studies
        type: array
      cohorts:
        default: []
        items:
          type: string
        title: Cohorts
        type: array
      signatures:
        default: []
        items:
          type: string
        title: Signatures
        type: array
      datasets:
        default: []
        items:
          type: string
        title: Datasets
        type: array
      items:
        default: []
        items:
          type: string
        title: Items
        type: array
      annotation:
        default: []
        items:
          type: string
        title: Annotation
        type: array
      downloads:
        default: false
        title: Downloads
        type: boolean
      partial:
        default: false
        title: Partial
        type: boolean
      threads:
        default: 1
        title: Threads
        type: integer
      settings:
        additionalProperties: true
        default: {}
        title: Settings
        type: object
    title: Item
    type: object
  Later:
    additionalProperties: false
    description: Patients who were measured twice. It adds the column `later`.
    properties:
      patients:
        items:
          type: string
        title: Patients
        type: array
      like:
        title: Like
        type: string
      samples:
        default: []
        items:
          type: string
        title: Samples
        type: array
    required:
    - patients
    - like
    title: Later
    type: object
  OtherCohort:
    additionalProperties: false
    properties:
      expression:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Expression
      samples:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Samples
      layer:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Layer
      geo:
        anyOf:
        - pattern: ^GSE\d+$
          type: string
        - type: 'null'
        default: null
        title: Geo
      dataset:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Dataset
      platform:
        anyOf:
        - pattern: ^GPL\d+$
          type: string
        - type: 'null'
        default: null
        title: Platform
      feature_map:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Feature Map
      cdf:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Cdf
      columns:
        additionalProperties:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          - type: 'null'
        default: {}
        propertyNames:
          enum:
          - sample
          - start
          - time
          - event
          - arm
          - stratum
          - batch
          - response
          - patient
        title: Columns
        type: object
      subset:
        additionalProperties:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
        default: {}
        title: Subset
        type: object
      treatment:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Treatment
      control:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Control
      event_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Event Value
      competing_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Competing Value
      censored_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Censored Value
      positive:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Positive
      negative:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Negative
      time_unit:
        anyOf:
        - enum:
          - days
          - weeks
          - months
          - years
          type: string
        - type: 'null'
        default: null
        title: Time Unit
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        title: Date Order
      randomised:
        default: false
        title: Randomised
        type: boolean
    title: OtherCohort
    type: object
  Paper:
    additionalProperties: false
    properties:
      title:
        title: Title
        type: string
      headlines:
        additionalProperties:
          type: string
        default: {}
        title: Headlines
        type: object
      captions:
        additionalProperties:
          type: string
        default: {}
        title: Captions
        type: object
      studies:
        default: {}
        patternProperties:
          ^[A-Za-z0-9][\w.-]*$:
            $ref: '#/$defs/PaperStudy'
        title: Studies
        type: object
      items:
        default: {}
        patternProperties:
          ^[A-Za-z0-9][\w.-]*$:
            $ref: '#/$defs/Item'
        title: Items
        type: object
    required:
    - title
    title: Paper
    type: object
  PaperStudy:
    additionalProperties: false
    description: A paper's study may do what a user's may not, in order to run as
      published.
    properties:
      expression:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Expression
      samples:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Samples
      layer:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Layer
      geo:
        anyOf:
        - pattern: ^GSE\d+$
          type: string
        - type: 'null'
        default: null
        title: Geo
      dataset:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Dataset
      platform:
        anyOf:
        - pattern: ^GPL\d+$
          type: string
        - type: 'null'
        default: null
        title: Platform
      feature_map:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Feature Map
      cdf:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Cdf
      columns:
        additionalProperties:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          - type: 'null'
        default: {}
        propertyNames:
          enum:
          - sample
          - start
          - time
          - event
          - arm
          - stratum
          - batch
          - response
          - patient
        title: Columns
        type: object
      subset:
        additionalProperties:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
        default: {}
        title: Subset
        type: object
      treatment:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Treatment
      control:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Control
      event_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Event Value
      competing_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Competing Value
      censored_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Censored Value
      positive:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Positive
      negative:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Negative
      time_unit:
        anyOf:
        - enum:
          - days
          - weeks
          - months
          - years
          type: string
        - type: 'null'
        default: null
        title: Time Unit
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        title: Date Order
      task:
        enum:
        - benefit
        - survival
        - response
        title: Task
        type: string
      endpoint:
        anyOf:
        - enum:
          - survival
          - response
          type: string
        - type: 'null'
        default: null
        title: Endpoint
      models:
        additionalProperties:
          type:
          - object
          - 'null'
        default: {}
        items:
          type: string
        title: Models
        type:
        - object
        - array
        - string
      gene_sets:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Gene Sets
      genes:
        anyOf:
        - format: path
          type: string
        - items:
            type: string
          type: array
        - type: 'null'
        default: null
        title: Genes
      known:
        additionalProperties:
          type:
          - object
          - 'null'
        default: {}
        items:
          type: string
        title: Known
        type:
        - object
        - array
        - string
      covariates:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        default: []
        title: Covariates
      reference_genes:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        default: []
        title: Reference Genes
      normalize:
        anyOf:
        - items:
            anyOf:
            - type: string
            - additionalProperties:
                anyOf:
                - additionalProperties: true
                  type: object
                - type: 'null'
              type: object
          type: array
        - type: 'null'
        default: null
        title: Normalize
      randomised:
        default: false
        title: Randomised
        type: boolean
      horizon:
        anyOf:
        - items:
            exclusiveMinimum: 0
            type: number
          type: array
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        title: Horizon
      folds:
        anyOf:
        - maximum: 100
          minimum: 2
          type: integer
        - type: 'null'
        default: null
        title: Folds
      repeats:
        anyOf:
        - maximum: 100
          minimum: 1
          type: integer
        - type: 'null'
        default: null
        title: Repeats
      splits:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Splits
      cohorts:
        default: {}
        patternProperties:
          ^[A-Za-z0-9][\w.-]*$:
            $ref: '#/$defs/OtherCohort'
        title: Cohorts
        type: object
      external:
        additionalProperties:
          type:
          - object
          - 'null'
        default: {}
        items:
          type: string
        title: External
        type:
        - object
        - array
        - string
      permutations:
        default: 0
        maximum: 100000
        minimum: 0
        title: Permutations
        type: integer
      seed:
        default: 1
        minimum: 0
        title: Seed
        type: integer
      simulated:
        default: false
        title: Simulated
        type: boolean
      caveat:
        default: ''
        title: Caveat
        type: string
      prepare_on:
        default: training
        enum:
        - training
        - everyone
        title: Prepare On
        type: string
      published_splits:
        default: false
        title: Published Splits
        type: boolean
      shuffle_arms:
        default: false
        title: Shuffle Arms
        type: boolean
      shuffle_gene_sets:
        default: false
        title: Shuffle Gene Sets
        type: boolean
      scores_training:
        default: false
        title: Scores Training
        type: boolean
      folds_in_one_job:
        default: false
        title: Folds In One Job
        type: boolean
    required:
    - task
    title: PaperStudy
    type:
    - object
    - string
  Study:
    additionalProperties: false
    properties:
      expression:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Expression
      samples:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Samples
      layer:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Layer
      geo:
        anyOf:
        - pattern: ^GSE\d+$
          type: string
        - type: 'null'
        default: null
        title: Geo
      dataset:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Dataset
      platform:
        anyOf:
        - pattern: ^GPL\d+$
          type: string
        - type: 'null'
        default: null
        title: Platform
      feature_map:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Feature Map
      cdf:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Cdf
      columns:
        additionalProperties:
          anyOf:
          - type: string
          - items:
              type: string
            type: array
          - type: 'null'
        default: {}
        propertyNames:
          enum:
          - sample
          - start
          - time
          - event
          - arm
          - stratum
          - batch
          - response
          - patient
        title: Columns
        type: object
      subset:
        additionalProperties:
          anyOf:
          - items:
              anyOf:
              - type: boolean
              - type: integer
              - type: number
              - type: string
            type: array
          - anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
        default: {}
        title: Subset
        type: object
      treatment:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Treatment
      control:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Control
      event_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Event Value
      competing_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Competing Value
      censored_value:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Censored Value
      positive:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Positive
      negative:
        anyOf:
        - items:
            anyOf:
            - type: boolean
            - type: integer
            - type: number
            - type: string
          type: array
        - anyOf:
          - type: boolean
          - type: integer
          - type: number
          - type: string
        - type: 'null'
        default: null
        title: Negative
      time_unit:
        anyOf:
        - enum:
          - days
          - weeks
          - months
          - years
          type: string
        - type: 'null'
        default: null
        title: Time Unit
      date_order:
        anyOf:
        - enum:
          - dmy
          - mdy
          - ymd
          type: string
        - type: 'null'
        default: null
        title: Date Order
      task:
        enum:
        - benefit
        - survival
        - response
        title: Task
        type: string
      endpoint:
        anyOf:
        - enum:
          - survival
          - response
          type: string
        - type: 'null'
        default: null
        title: Endpoint
      models:
        additionalProperties:
          type:
          - object
          - 'null'
        default: {}
        items:
          type: string
        title: Models
        type:
        - object
        - array
        - string
      gene_sets:
        anyOf:
        - type: string
        - type: 'null'
        default: null
        title: Gene Sets
      genes:
        anyOf:
        - format: path
          type: string
        - items:
            type: string
          type: array
        - type: 'null'
        default: null
        title: Genes
      known:
        additionalProperties:
          type:
          - object
          - 'null'
        default: {}
        items:
          type: string
        title: Known
        type:
        - object
        - array
        - string
      covariates:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        default: []
        title: Covariates
      reference_genes:
        anyOf:
        - items:
            type: string
          type: array
        - type: string
        default: []
        title: Reference Genes
      normalize:
        anyOf:
        - items:
            anyOf:
            - type: string
            - additionalProperties:
                anyOf:
                - additionalProperties: true
                  type: object
                - type: 'null'
              type: object
          type: array
        - type: 'null'
        default: null
        title: Normalize
      randomised:
        default: false
        title: Randomised
        type: boolean
      horizon:
        anyOf:
        - items:
            exclusiveMinimum: 0
            type: number
          type: array
        - exclusiveMinimum: 0
          type: number
        - type: 'null'
        default: null
        title: Horizon
      folds:
        anyOf:
        - maximum: 100
          minimum: 2
          type: integer
        - type: 'null'
        default: null
        title: Folds
      repeats:
        anyOf:
        - maximum: 100
          minimum: 1
          type: integer
        - type: 'null'
        default: null
        title: Repeats
      splits:
        anyOf:
        - format: path
          type: string
        - type: 'null'
        default: null
        title: Splits
      cohorts:
        default: {}
        patternProperties:
          ^[A-Za-z0-9][\w.-]*$:
            $ref: '#/$defs/OtherCohort'
        title: Cohorts
        type: object
      external:
        additionalProperties:
          type:
          - object
          - 'null'
        default: {}
        items:
          type: string
        title: External
        type:
        - object
        - array
        - string
      permutations:
        anyOf:
        - maximum: 100000
          minimum: 0
          type: integer
        - type: 'null'
        default: null
        title: Permutations
      seed:
        default: 1
        minimum: 0
        title: Seed
        type: integer
      simulated:
        default: false
        title: Simulated
        type: boolean
      caveat:
        default: ''
        title: Caveat
        type: string
    required:
    - task
    title: Study
    type:
    - object
    - string
additionalProperties: false
properties:
  studies:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][\w.-]*$:
        $ref: '#/$defs/Study'
    title: Studies
    type: object
  mirror:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    title: Mirror
  gene_set_chunks:
    default: 1
    maximum: 1000
    minimum: 1
    title: Gene Set Chunks
    type: integer
  example:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][\w.-]*$:
        $ref: '#/$defs/Study'
    title: Example
    type: object
  datasets:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][\w.-]*$:
        $ref: '#/$defs/Dataset'
    title: Datasets
    type: object
  papers:
    default: {}
    patternProperties:
      ^[A-Za-z0-9][\w.-]*$:
        $ref: '#/$defs/Paper'
    title: Papers
    type: object
title: Config
type: object
