name: napari-mural
display_name: Mural
