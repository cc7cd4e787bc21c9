openapi: 3.0.3
info: { title: Shop, version: "1" }
servers: [{ url: "http://127.0.0.1:8801" }]
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List the orders.
      responses:
        "200":
          description: The orders
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Order" } }
  /orders/{id}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order.
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      responses:
        "200":
          description: The order
          content:
            application/json:
              schema: { $ref: "#/components/schemas/Order" }
components:
  schemas:
    Order:
      type: object
      properties:
        id: { type: integer }
        customer: { type: string }
        total: { type: number }
        status: { type: string, enum: [pending, paid, cancelled] }
