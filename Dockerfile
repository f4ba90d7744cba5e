FROM node:26-slim AS build
WORKDIR /build
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts --no-audit --no-fund
RUN mkdir bin && ln -s ../dist/apps/cli/src/main.js bin/voltrail

FROM node:26-slim
WORKDIR /opt/voltrail
COPY --from=build /build/package.json /build/LICENSE ./
COPY --from=build /build/node_modules node_modules
COPY --from=build /build/dist dist
COPY --from=build /build/docs/runbooks docs/runbooks
COPY --from=build /build/bin bin
ENV PATH=/opt/voltrail/bin:$PATH NODE_ENV=production VOLTRAIL_HOST=0.0.0.0

# By number, since Kubernetes cannot tell from a name that a user is not root.
USER 1000:1000
WORKDIR /home/node
EXPOSE 8080
ENTRYPOINT ["voltrail"]
CMD ["up"]
