// Draws the API's reference. The validator is off, since it lives on another host.
const place = document.getElementById("api-reference");
SwaggerUIBundle({ domNode: place, url: place.dataset.schema, validatorUrl: null, defaultModelsExpandDepth: -1 });
