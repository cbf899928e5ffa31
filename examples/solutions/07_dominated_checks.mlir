func.func @sum(%a: tensor<?xindex>, %b: tensor<?xindex>, %c: tensor<?xindex>) -> tensor<?xindex> {
  %w4 = shape.cstr_eq %b, %c : tensor<?xindex>, tensor<?xindex>
  %w1 = shape.cstr_broadcastable %a, %b : tensor<?xindex>, tensor<?xindex>
  %ab = shape.broadcast %a, %b : tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
  %w2 = shape.cstr_broadcastable %ab, %c : tensor<?xindex>, tensor<?xindex>
  %abc = shape.broadcast %ab, %c : tensor<?xindex>, tensor<?xindex> -> tensor<?xindex>
  %w3 = shape.cstr_broadcastable %abc, %a : tensor<?xindex>, tensor<?xindex>
  return %abc : tensor<?xindex>
}
