title: Least Squares
author: The Least Squares authors
copyright: "2027"
only_build_toc_files: true

execute:
  # Every build runs every page. A cache would keep old outputs after linreg changes.
  execute_notebooks: inline
  timeout: 300
  run_in_temp: true
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

bibtex_bibfiles: [book/references.bib]

html:
  favicon: book/_static/favicon.svg

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: least-squares.tex

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx_exercise
    - sphinx_proof
    - sphinx-mathjax-offline
  local_extensions:
    citations: book/_ext
    downloads: book/_ext
    edition: book/_ext
    execution: book/_ext
    passages: book/_ext
    phone: book/_ext
    practice: book/_ext
    printed: book/_ext
    quiz: book/_ext
    reference: book/_ext
    search: book/_ext
    sheets: book/_ext
    terms: book/_ext
    unbroken: book/_ext
    website: book/_ext
  config:
    # The root is the source folder; without this, Sphinx would read .venv too.
    include_patterns: ["book/**"]
    project: Least Squares
    myst_heading_anchors: 3
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_eval_name_regex: ".*"
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    bibtex_reference_style: author_year_round
    autodoc_typehints: none
    default_role: code  # for `names` in docstrings
    numfig_format: {figure: Figure %s}
    # Or Tab would stop at every formula. reading.js lets it into those that scroll.
    mathjax3_config: {options: {menuOptions: {settings: {inTabOrder: false}}}}

    templates_path: [book/_templates]
    html_static_path: [book/_static]
    html_css_files: [icons.css, book.css]
    html_js_files: [reading.js]
    html_context: {default_mode: auto}
    html_copy_source: false
    html_domain_indices: false
    html_use_index: false
    html_theme_options:
      navbar_persistent: []  # or the phone's menu button is dead, and the search box doubled
      primary_sidebar_end: []
      footer_content_items: [licence.html]
      pygments_dark_style: github-dark
      toc_title: On this page
      back_to_top_button: false

    latex_additional_files: [book/_templates/printed.sty]
    latex_domain_indices: false
    latex_table_style: [booktabs]
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      pointsize: 11pt
      extraclassoptions: openany
      passoptionstopackages: \PassOptionsToPackage{no-math}{fontspec}
      fontpkg: ""
      fncychap: ""
      makeindex: ""
      printindex: ""
      preamble: \usepackage{printed}
