site_name: exactune
site_description: The provably best parameters of an algorithm on your examples
site_dir: build/site
# Links name files, so the site also opens from a folder, with no server.
use_directory_urls: false
exclude_docs: _tools/
hooks: [docs/_tools/hooks.py]
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [site.css]

markdown_extensions:
  - attr_list
  - mkdocs-click
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            extensions: [docs/_tools/docstrings.py]
            filters: public
            heading_level: 2
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_toc_entry: false
            show_source: false
            docstring_section_style: list
            docstring_options:
              returns_multiple_items: false
              returns_named_value: false
              # Docstrings describe related arguments together, as in "open, extend: ...".
              warn_unknown_params: false
              warn_missing_types: false

nav:
  - Start:
      - index.md
      - installing.md
      - tutorial.md
  - Tasks:
      - ranking.md
      - rescoring.md
      - classification.md
      - clustering.md
      - records.md
      - alignment.md
      - reads.md
      - pricing.md
      - custom.md
  - For every task:
      - results.md
      - long-searches.md
      - command-line.md
      - files.md
      - limits.md
  - Background:
      - how-it-works.md
      - alternatives.md
      - benchmarks.md
      - glossary.md
  - Reference:
      - reference/commands.md
      - reference/exactune.md
      - reference/ranking.md
      - reference/classification.md
      - reference/clustering.md
      - reference/alignment.md
      - reference/pricing.md
      - reference/custom.md
      - reference/geometry.md
      - examples/README.md
  - Project:
      - CHANGELOG.md
      - CONTRIBUTING.md
      - architecture.md
