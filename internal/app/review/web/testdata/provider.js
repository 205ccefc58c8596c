// A real identity provider on a free port of loopback. Any password signs anybody in.
// Its argument is the page's address, and it prints its own.

import { createServer } from "node:http";
import Provider from "oidc-provider";

const server = createServer();
await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
const issuer = `http://127.0.0.1:${server.address().port}`;

const provider = new Provider(issuer, {
  clients: [{ client_id: "page", token_endpoint_auth_method: "none", redirect_uris: [process.argv[2]] }],
  pkce: { required: () => true },
  claims: { email: ["email"], profile: ["name"] },
  features: {
    resourceIndicators: {
      getResourceServerInfo: () => ({ scope: "email", audience: "mcp-tools", accessTokenFormat: "jwt" }),
    },
  },
  extraTokenClaims: (_, { accountId }) => ({
    email: `${accountId}@example.com`,
    roles: accountId === "guest" ? [] : ["reviewer"],
    groups: ["finance"],
  }),
});
// Its sign-in pages would load a font from the web.
provider.use(async (context, next) => {
  await next();
  context.set("Content-Security-Policy", "default-src 'none'");
});
server.on("request", provider.callback());
console.log(`issuer ${issuer}`);
