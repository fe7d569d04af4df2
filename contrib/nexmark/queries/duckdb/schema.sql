CREATE VIEW person AS FROM read_ndjson('$EVENTS/person/*.json', columns = {
  id: 'BIGINT', name: 'VARCHAR', emailAddress: 'VARCHAR', creditCard: 'VARCHAR', city: 'VARCHAR', state: 'VARCHAR',
  dateTime: 'TIMESTAMP', extra: 'VARCHAR'
});

CREATE VIEW auction AS FROM read_ndjson('$EVENTS/auction/*.json', columns = {
  id: 'BIGINT', itemName: 'VARCHAR', description: 'VARCHAR', initialBid: 'BIGINT', reserve: 'BIGINT',
  dateTime: 'TIMESTAMP', expires: 'TIMESTAMP', seller: 'BIGINT', category: 'BIGINT', extra: 'VARCHAR'
});

CREATE VIEW bid AS FROM read_ndjson('$EVENTS/bid/*.json', columns = {
  auction: 'BIGINT', bidder: 'BIGINT', price: 'BIGINT', channel: 'VARCHAR', url: 'VARCHAR',
  dateTime: 'TIMESTAMP', extra: 'VARCHAR'
});

CREATE VIEW side AS FROM read_ndjson('$EVENTS/side/*.json', columns = {id: 'BIGINT', label: 'VARCHAR'});
