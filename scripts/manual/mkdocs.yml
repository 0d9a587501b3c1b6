# The site's settings. scripts/docs.sh adds the menu, which it reads from docs/index.md, and the generated pages.
site_name: gridfold
# The site works from a folder, with no server and no network.
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 2
extra_css: [site.css]
markdown_extensions:
  - toc:
      permalink: true
