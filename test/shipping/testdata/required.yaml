project: dev
credentials: {existingSecret: credentials}
database: {existingSecret: database}
garden: {existingSecret: garden}
