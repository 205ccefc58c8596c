openapi: 3.0.3
info: {title: Desk, version: "1"}
servers:
  - url: "https://{region}.desk.example/v2"
    variables: {region: {default: eu}}
paths:
  /tickets:
    get:
      operationId: listTickets
      summary: List tickets
      description: <p>Newest first.</p>
      tags: [tickets]
      parameters:
        - {name: tag, in: query, schema: {type: array, items: {type: string}}}
        - {name: ids, in: query, explode: false, schema: {type: array, items: {type: integer}}}
        - {name: states, in: query, style: pipeDelimited, explode: false, schema: {type: array, items: {type: string}}}
        - {name: words, in: query, style: spaceDelimited, explode: false, schema: {type: array, items: {type: string}}}
        - name: opened
          in: query
          style: deepObject
          explode: true
          schema: {type: object, properties: {after: {type: integer}, before: {type: integer}}}
        - name: where
          in: query
          content: {application/json: {schema: {type: object, properties: {team: {type: string}}}}}
        - {name: limit, in: query, description: How many., schema: {type: integer, default: 20, nullable: true}}
        - {name: X-Language, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
        - {name: Authorization, in: header, schema: {type: string}}
        - {name: X-HTTP-Method-Override, in: header, schema: {type: string}}
        - {name: api_key, in: query, schema: {type: string}}
      responses: &ok
        200: {description: ok, content: {application/xml: {}, application/json: {}}}
    post:
      operationId: createTicket
      tags: [tickets]
      requestBody:
        required: true
        content:
          application/xml: {}
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Ticket"
                - {required: [id, title], properties: {tenant: {type: integer}}}
      responses: *ok
  /tickets/open:
    get: {operationId: openTickets, responses: *ok}
  /tickets/{id}:
    parameters:
      - {name: id, in: path, required: true, schema: {type: string}}
      - {name: view, in: query, schema: {type: string, enum: [short]}}
    get:
      operationId: getTicket
      parameters:
        - {name: view, in: query, schema: {type: string, enum: [full]}}
        - {name: id, in: query, schema: {type: integer}}
      responses: *ok
    patch:
      operationId: editTicket
      requestBody:
        content: {application/merge-patch+json: {schema: {$ref: "#/components/schemas/Ticket"}}}
      responses: *ok
    delete: {deprecated: true, responses: *ok}
  /tickets/{id}/secrets:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: {operationId: getSecrets, responses: *ok}
  /teams/{name}:
    put:
      operationId: teams/rename
      parameters: [{name: name, in: path, required: true, schema: {type: string}}]
      requestBody:
        content:
          application/json:
            schema: {type: object, required: [name], properties: {name: {type: string}, tenant: {type: integer}}}
      responses: *ok
  /labels:
    put:
      operationId: setLabels
      requestBody:
        required: true
        content: {application/json: {schema: {type: array, items: {type: string}}}}
      responses: *ok
  /refunds:
    post:
      operationId: refund
      tags: [refunds]
      parameters: [{name: tenant, in: query, required: true, schema: {type: integer}}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              oneOf:
                - {type: object, required: [order], properties: {order: {type: string}}}
                - {type: object, required: [line, tenant], properties: {line: {type: integer}, tenant: {type: integer}}}
      responses: *ok
  /charges:
    post:
      operationId: charge
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              type: object
              additionalProperties: false
              required: [amount]
              properties:
                amount: {type: integer}
                codes: {type: array, items: {type: string}}
                lines: {type: array, items: {type: object, properties: {sku: {type: string}}}}
            encoding: {lines: {style: deepObject, explode: true}}
      responses: *ok
  /files:
    post:
      operationId: upload
      requestBody:
        required: true
        content:
          multipart/form-data:
            schema:
              type: object
              required: [file]
              properties:
                file: {type: string, format: binary}
                note: {type: string}
      responses: *ok
    put:
      operationId: putLogo
      requestBody:
        required: true
        content: {image/png: {schema: {type: string, format: binary}}}
      responses: *ok
  /notes:
    post:
      operationId: addNote
      requestBody:
        required: true
        content: {text/plain: {schema: {type: string}}}
      responses: *ok
components:
  securitySchemes:
    key: {type: apiKey, in: query, name: api_key}
  schemas:
    Ticket:
      type: object
      properties:
        id: {type: integer, readOnly: true}
        title: {type: string}
        urgent: {type: boolean, default: false}
        owner: {type: string, nullable: true}
        parent: {$ref: "#/components/schemas/Ticket"}
        copy:
          allOf:
            - $ref: "#/components/schemas/Ticket"
            - required: [id, title]
