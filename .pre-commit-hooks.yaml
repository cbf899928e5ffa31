- id: shapecheck-verify
  name: shapecheck verify
  description: Prove that no input makes these programs fail on shapes.
  entry: shapecheck verify
  language: python
  files: \.mlir$
  require_serial: true

- id: shapecheck-verify-onnx
  name: shapecheck verify (ONNX)
  description: Prove that these models accept every size that they declare.
  entry: shapecheck verify
  language: python
  files: \.onnx$
  additional_dependencies: [onnx]
  require_serial: true
