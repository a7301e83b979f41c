name: napari-mural
display_name: Mural
categories: [Image Processing, Segmentation, Measurement, IO]
contributions:
  commands:
    - id: napari-mural.enhance
      title: Enhance
      python_name: napari_mural.widgets.stages:Enhance
    - id: napari-mural.draw
      title: Line drawing
      python_name: napari_mural.widgets.stages:DrawLines
    - id: napari-mural.refine
      title: Refine
      python_name: napari_mural.widgets.stages:RefineLines
    - id: napari-mural.damage
      title: Detect damage
      python_name: napari_mural.widgets.stages:DetectDamage
    - id: napari-mural.heatmap
      title: Heat map
      python_name: napari_mural.widgets.stages:HeatMap
    - id: napari-mural.teach
      title: Teach
      python_name: napari_mural.widgets.teach:TeachWidget
    - id: napari-mural.compare
      title: Compare
      python_name: napari_mural.widgets.compare:CompareWidget
    - id: napari-mural.survey
      title: Survey
      python_name: napari_mural.widgets.survey:SurveyWidget
    - id: napari-mural.strokes
      title: Trace strokes
      python_name: napari_mural.widgets.strokes:StrokesWidget
    - id: napari-mural.project
      title: Project
      python_name: napari_mural.widgets.project:ProjectWidget
    - id: napari-mural.sample
      title: Sample mural
      python_name: napari_mural.viewer.demo:sample_layers
    - id: napari-mural.read
      title: Open a photograph or scan
      python_name: napari_mural.viewer.files:get_reader
    - id: napari-mural.write
      title: Save an image with its record
      python_name: napari_mural.viewer.files:write_layer
  widgets:
    - { command: napari-mural.enhance, display_name: Enhance, tabify: true }
    - { command: napari-mural.draw, display_name: Line drawing, tabify: true }
    - { command: napari-mural.refine, display_name: Refine, tabify: true }
    - { command: napari-mural.damage, display_name: Detect damage, tabify: true }
    - { command: napari-mural.heatmap, display_name: Heat map, tabify: true }
    - { command: napari-mural.teach, display_name: Teach, tabify: true }
    - { command: napari-mural.compare, display_name: Compare, tabify: true }
    - { command: napari-mural.survey, display_name: Survey, tabify: true }
    - { command: napari-mural.strokes, display_name: Trace strokes, tabify: true }
    - { command: napari-mural.project, display_name: Project, tabify: true }
  menus:
    napari/layers/filter:
      - command: napari-mural.enhance
      - command: napari-mural.draw
      - command: napari-mural.refine
      - command: napari-mural.heatmap
    napari/layers/segment:
      - command: napari-mural.damage
      - command: napari-mural.teach
    napari/layers/measure:
      - command: napari-mural.compare
      - command: napari-mural.survey
      - command: napari-mural.strokes
  sample_data:
    - { command: napari-mural.sample, key: mural, display_name: Sample mural }
  readers:
    - command: napari-mural.read
      accepts_directories: true
      filename_patterns:
        ["*.tif", "*.tiff", "*.btf", "*.tf8", "*.ptif", "*.zarr", "*.png", "*.jpg", "*.jpeg",
         "*.jpe", "*.jfif", "*.webp", "*.bmp", "*.jp2", "*.j2k", "*.j2c", "*.jpf", "*.jpx"]
  writers:
    - command: napari-mural.write
      display_name: full resolution, with its record
      layer_types: [image]
      filename_extensions:
        [.png, .tif, .tiff, .ome.tif, .ome.tiff, .ome.zarr, .zarr, .jpg, .jpeg]
