site_name: Bureau
site_dir: results/site
# The site opens from a folder, and loads nothing from the network.
use_directory_urls: false
theme: {name: readthedocs, highlightjs: false}
exclude_docs: |
  *.py
  __pycache__/
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}
nav:
  - index.md
  - Start: [install.md, tutorial-spreadsheet.md, tutorial-survey.md, tutorial-study.md]
  - Guides: [jobs.md, discover.md, extract.md, documents.md, labelling.md, app.md, report.md, python.md]
  - Concepts: [cascade.md, statuses.md, guarantee.md]
  - Reference: [commands.md, config-keys.md, configuration.md, files.md, policies.md, formats.md, tracing.md]
  - Deployment: [models.md, engine.md, hosts.md, cluster.md, module.md]
  - Research: [results.md, frontier.md, sections.md, speed.md, job-results.md]
  - Contributing: [development.md]
