# The site's settings. scripts/docs.sh adds the menu, which it reads from docs/index.md, and the generated pages.
site_name: gridfold
# The pages can be read from a folder, with no network. Only the search needs a server.
use_directory_urls: false
theme:
  name: material
  font: false
markdown_extensions:
  - md_in_html
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
