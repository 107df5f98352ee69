title: offloadlab
author: The offloadlab contributors
copyright: "2027"
# Without this, Jupyter Book would also publish solutions/.
only_build_toc_files: true
execute:
  execute_notebooks: force
