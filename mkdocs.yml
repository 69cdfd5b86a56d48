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
  - Home: index.md
  - Tutorial: tutorial.md
  - Concepts: concepts.md
  - How to:
      - Use your own game: own-game.md
      - Teach from a demonstration: demonstrations.md
      - Explore a game: explore.md
      - Train a trigger: trainscene.md
      - Teach a student: teaching.md
      - Measure a policy: evaluation.md
      - Run the benchmark: benchmark.md
      - Start in the middle of a game: starts.md
      - Run jobs from Python: python.md
      - Train with reinforcement learning: rl.md
      - Make a dataset: datasets.md
      - Use other libraries: ecosystem.md
      - Run many environments: parallel.md
      - Use Pokémon Red and Blue: pokemon.md
  - Reference:
      - Environment: environment.md
      - Controls: controls.md
      - Wrappers: goals.md
      - Commands: commands.md
      - Profiles: profiles.md
      - Formats: formats.md
      - Thicket: thicket.md
      - Skerry: skerry.md
      - Results: results.md
      - Experiments: experiments.md
      - Architecture: architecture.md
      - API: api.md
