site_name: gb-pixel-env
site_dir: build/site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_if_no_docstring: true
            merge_init_into_class: true
            filters: ["!^_"]
            docstring_options: {warn_missing_types: false}
nav:
  - Concepts: index.md
  - Guides:
      - From a demonstration to an agent: demonstrations.md
      - Whole games: chapters.md
      - Watching, correcting and sharing: watching.md
      - Without a demonstration: own-game.md
      - Measuring a policy: evaluation.md
      - Training your own agent: rl.md
      - Training a recogniser: trainscene.md
  - Reference:
      - The environment: environment.md
      - Goals: goals.md
      - Teaching: teaching.md
      - Profiles: profiles.md
      - Commands: commands.md
      - The games: games.md
      - Formats: formats.md
      - Results: results.md
      - Architecture: architecture.md
      - API: api.md
