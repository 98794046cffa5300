"""Stop lists: our own for English, and stopwords-iso's, with corrections, for the rest."""

from functools import cache

import stopwordsiso

ENGLISH = frozenset(
    """
    a about above according across actually after afterwards again against ago ain't aint all
    almost alone along already also although always am among amongst an and another any anybody
    anyhow anyone anything anyway anywhere are aren aren't arent around as ask asked asking asks at
    away b/c be became because become becomes becoming been before behind being below beside
    besides between beyond both but by came can can't cannot cant come comes could couldn couldn't
    couldnt couldve dear did didn didn't didnt do does doesn doesn't doesnt doing don't done dont
    dunno during e.g. each eg eight either else elsewhere enough etc even ever every everybody
    everyone everything everywhere except few five for four from further gave get gets getting
    gimme give given gives giving go goes going gone gonna got gotta gotten had hadn hadn't hadnt
    has hasn hasn't hasnt have haven't havent having he he'd he'll hello hence her here hereby
    herein heres hers herself hes hey hi him himself his how however i i'd i'll i'm i've i.e. idk
    ie if im in include included includes including indeed instead into is isn isn't isnt it it'd
    it'll itll its itself ive just kinda knew know knowing known knows last least lemme less let
    like ll look looked looking looks made make makes many may maybe me meanwhile might mightn't
    more moreover most mostly mr mrs ms much must mustn't mustnt mustve my myself n/a namely
    needn't neither never nevertheless next nine no nobody none nor not nothing now nowhere of off
    often oh ok okay on once one ones only onto or other others otherwise ought our ours ourselves
    out over own per perhaps please pls plz put puts putting quite rather re really regards rt said
    same say saying says see seeing seem seemed seems seen sees seven several shall shan't she
    she'd she'll shes should shouldn shouldn't shouldnt shouldve since sincerely six so some
    somebody somehow someone something sometimes somewhat somewhere soon still such take taken
    takes taking tell telling tells ten than thank thanks that that'll thats the their theirs them
    themselves then there thereby therefore therein thereof theres these they they'd they'll
    they're they've theyd theyll theyre theyve thing things think thinking thinks this those though
    thought three through throughout thus thx till to together told too took toward towards tried
    tries try trying two under unless until unto up upon ur us use used uses using ve very via vs
    w/o wanna want wanted wanting wants was wasn wasn't wasnt way ways we we'd we'll we're we've
    well went were weren weren't werent weve what whatever whats when whenever where whereas
    whereby wheres wherever whether which while whilst who whoever whom whos whose why will with
    within without won't wont would wouldn wouldn't wouldve writes wrote y'all yall yeah yes yet
    you you'd you'll you're you've youd youll your youre yours yourself yourselves youve
    """.split()  # noqa: SIM905
)

# English turns up in text of every language. These are nobody else's content words.
ENGLISH_CORE = frozenset({"the", "of", "and", "with", "this", "that", "you", "from", "to", "is"})

# Stop words that are the whole point of a text with no other word: "I like it", "Never again".
TELLING = """again alone always anything anywhere enough ever everybody everyone everything
    everywhere few going gone least less like look looked looking looks many more most much never
    nobody nowhere often over rather soon too tried trying use used uses using want wanted wants
    well"""

# These lists are very short or untested. They are used, but `has_stop_list` denies them.
_UNCHECKED = frozenset({"ha", "la", "so", "st", "yo", "zu"})
# "And", "that" and the like are written onto the next word.
_PREFIXES = {"ar": "وف", "he": "וש"}
_TAKE_PREFIXES = {
    "ar": "لا لم لن ما هذا هذه ذلك أنا نحن إن أن إذا قد لقد كان كانت ليس على عن بعد لكن كل هل",
    "he": "לא אני אנחנו הוא היא הם אין יש זה גם אם על כל עדיין היה אתם",
}
# A short transcript has too few of these for the model to learn that they are background.
_HESITATIONS = {
    "de": "äh ähm öhm hm hmm mhm",
    "en": "ah erm hm hmm hmmm huh mhm mm mmm uh uhh uhm um umm",
    "es": "eh ehm mmm",
    "fr": "euh heu hum",
    "it": "eh ehm mmm",
    "nl": "eh ehm uh uhm",
}
_SERBIAN = str.maketrans("abcčćdđefghijklmnoprsštuvzž", "абцчћдђефгхијклмнопрсштувзж")

# These words are in stopwords-iso's lists, but can name a topic.
CONTENT_WORDS = {
    "ar": "الوقت اليوم زيارة اعادة نهاية عامة",
    "bg": "време работа",
    "bn": "ব্যবহার কাজ",
    "br": "hent",
    "de": "ernst gott mann mensch menschen mittel ordnung recht rechte rechten schlecht "
    "startseite suche teil uhr wissen zeit",
    "es": "acuerdo cuenta empleo estados general horas lugar pais tiempo trabajo trabajar uso "
    "valor verdad",
    "fa": "استفاده عنوان داده بروز",
    "fr": "dos droite essai état force gens mine mot naturel naturelle parole personne personnes "
    "pièce retour sein valeur voie",
    "hi": "घर वर्ग",
    "id": "masalah waktu",
    "it": "anni anno casa città citta consiglio conclusione governo gruppo lavoro luogo marche "
    "ministro mondo nazionale nome paese persone posto registrazione scopo stati tempo uomo "
    "valore vita",
    "mr": "माहिती काम",
    "ms": "nilai anak pengguna",
    "no": "navn verdi tid folk",
    "pt": "apoio área caminho casa conselho estado forma grupo local meses nível nome número obra "
    "pessoas poder ponto pontos posição povo questão relação sistema tempo trabalho trabalhar "
    "valor verdade viagem",
    "ro": "timp",
    "ru": "белый вечер взгляд вода война вопрос глаз голова голос город дверь дело деньги дом "
    "дорога друг душа жена женщина жизнь земля книга комната лицо люди мать машина место мир мира "
    "мор москва народ нога ночь окно отец плечо пол правда путь работа работать ребенок россия "
    "рука русский свет сила слово советский стол страна товарищ улица утро",
    "sl": "datum stran prazen prazna",
    "sv": "nummer",
    "th": "เปิด",
    "tr": "kaynak",
}

# Its lists also hold these verdicts. Without them, "Sehr gut" and "Muy mal" would say nothing.
VERDICTS = {
    "cs": "dobrý pozdě",
    "da": "god godt",
    "de": "gut gute guter gutes besser besten mag klein kleine kleinen groß große großen",
    "es": "bien bueno buena buen mal mejor peor tarde temprano despacio deprisa lejos",
    "fi": "hyvä",
    "fr": "bien bon bravo cher chère nul pire",
    "hu": "jó jól jobban",
    "id": "baik lama",
    "it": "bene buono bravo male malissimo benissimo meglio peggio attesa lontano",
    "ko": "좋아",
    "no": "god bra",
    "pl": "dobrze daleko",
    "pt": "bem bom boa boas bons mal cedo falta longe",
    "ro": "bine",
    "ru": "хорошо хороший лучше долго далеко любить большой маленький",
    "sv": "bra bättre bäst god goda gott lätt sämre sämst sent",
    "tr": "iyi",
}

# Its lists lack these function words and polite particles.
ADDITIONS = {
    "af": "of moet hierdie kon wees wanneer geen indien deur dié tussen daardie word nog ook net "
    "al ons julle jou hul wil sou mag omdat want waar hoe hoekom wie tot oor by onder sonder weer "
    "nou reeds steeds asseblief dankie kry",
    "ar": "يجب ليس ليست يتم تم لديك لدي أيضا فقط واحدة أريد أنا نحن لكن ولكن لماذا كيف متى عندي "
    "شكرا رجاء الرجاء يرجى أرجو جدا بعد لم لن",
    "bg": "моля благодаря здравейте моята моето моите мога можете искам бях нямам",
    "bn": "কিনা করুন সাথে হিসেবে যায়নি দয়া অনুগ্রহ ধন্যবাদ জি পাইনি নেই",
    "br": "n'eus n'eo n'hell",
    "ca": "pot pogut té cap puc vull gràcies plau hola meva meu encara ja",
    "cs": "nelze li příliš všechny nemohu nemůžu nemám děkuji mého mojí mém",
    "da": "uden findes venligst tak hej",
    "de": "beim bzw derzeit eher etwa freilich hatten heißt innerhalb laut sei sogar worden zudem "
    "zuletzt zuvor bitte danke hallo leider",
    "el": "είναι έχει έχω έχουν ήταν πρέπει αυτό αυτή αυτά μπορεί μπορώ μόνο υπάρχει αλλά όταν "
    "εάν όχι μου σου σας μας πολύ ακόμα ακόμη γιατί ένα μια μία χωρίς παρακαλώ ευχαριστώ εδώ εκεί "
    "τώρα",
    "eo": "kun esti kiel el povas per devas pri ol laŭ tro ĉe mia ankaŭ",
    "es": "gracias hola favor",
    "et": "või mitte saa ainult ole sama olema võib peab jaoks liiga olla ning ka veel juba ega "
    "ehk kuid sest kuidas miks kus millal kes need nad nemad meie teie tema minu sinu mul mulle "
    "mind meil teil oli olid olnud on oma üle pärast enne ilma koos väga nüüd palun aitäh tere "
    "saan saab",
    "eu": "ezin behar den ala duen gisa diren bada dagoen nire zure gure naiz gara dut dugu "
    "oraindik oso mesedez eskerrik asko kaixo",
    "fa": "نمی‌توان می‌توان می‌توانید می‌توانم نمی‌توانم نشد ممنون سلام",
    "fi": "voitu voida oltava kiitos hei",
    "fr": "déjà bonjour svp",
    "ga": "féidir tá níl seo sin ann fhéidir níorbh bhfuil atá níos bheith isteach amháin má "
    "raibh bhí agam agat liom fós ag",
    "gl": "como debe xa máis só son meu miña teño podo moi grazas ola",
    "gu": "થયેલ નહિં કરો કરવા સાથે જોઇએ તરીકે શકાય મારો મારી મારું મને હજુ હજી કૃપા કરીને આભાર",
    "he": "ניתן נא כדי אינו אינה זו עבור יותר ללא האם כבר עדיין בבקשה תודה שלום מאוד הזה הזאת",
    "hi": "क्या जाना चाहिए चाहिये हेतु अगर जाता जाने सका मेरा मेरी मेरे मुझे मैं मैंने हम हमें हूँ "
    "हूं आपका आपकी आपके रही गई गए क्यों कृपया जी धन्यवाद नमस्ते",
    "hr": "moguće treba može mogu pri više ovaj ova ovo bez mora ima još već zašto molim hvala "
    "mog mojeg mojoj moju mom",
    "hu": "kérem köszönöm sajnos tudok",
    "hy": "արդյոք չի պետք չէ եթե կարող երբ ունի միջեւ միջև չունի ից ոչ իմ ձեր մեր ինձ չեմ չեն դեռ "
    "շատ բայց կամ ինչու ինչ խնդրում շնորհակալություն բարև",
    "id": "tak nggak gak ga yg dgn udah aja dong sih deh nih kok ya kak mohon tolong",
    "it": "possono usa grazie ciao buongiorno",
    "ja": "あり ありがとう ありま いただき いただけ ください ございます しかし しまい しまう "
    "すみません でしょう できま どうして ませんで もらえ どうか お願い おねがい 願い いたし "
    "いたします 致し ござい ございま ございません ました ましたが ません でした ですが ですか "
    "ますか ますが おり おります いただ いただく いただけます 頂き 頂け 下さい くださ よろしく "
    "宜しく 申し訳 恐れ入り お世話 いません いない できない できる ないので 御 様 さん",
    "ko": "수 없습니다 없음 없어요 없는 않습니다 않아요 않음 않는 않고 않았습니다 않았어요 "
    "있습니다 있어요 있는 있음 합니다 해요 했습니다 했어요 됩니다 돼요 되지 입니다 아닙니다 또는 "
    "대한 해당 함 너무 모든 아직 정말 안 못 제가 저는 저의 내가 주세요 해주세요 부탁드립니다 "
    "감사합니다 안녕하세요 싶어요 싶습니다",
    "lt": "yra nėra buvo bus būti turi reikia gali galiu negaliu jau dar šis ši šio šį jo jos "
    "mano jūsų mūsų labai kodėl prašau ačiū sveiki šios šiuo šiame šie",
    "lv": "nav ko kas kad nevar nevaru šis šī šo jābūt to tas vajadzētu pārāk es man mans mana "
    "manu mēs jūs jūsu viņš viņa viņi esmu vēl ļoti kāpēc lūdzu paldies labdien",
    "mr": "करीता किंवा करा मध्ये असल्यास करण्यासाठी करण्यास शकत ह्या करू गेले साठी माझा माझी माझे मला "
    "आम्ही तुम्ही अजून खूप कृपया धन्यवाद",
    "ms": "anda bila patut samada tak saya sila tolong",
    "nl": "alstublieft alsjeblieft aub bedankt hallo graag",
    "no": "finnes flere takk hei vennligst",
    "pl": "proszę zamiast dziękuję mogę mojego mojej moją moich mojemu",
    "pt": "nenhum olá",
    "ro": "trebuie trebui putut există rog mulțumesc așa aceeași",
    "ru": "будучи года годов годы данный которое котором которому которую которым которыми "
    "например несмотря одна одним одно одном поскольку поэтому своем своему своим своими среди "
    "стала стали стало таким таких такого является являются здравствуйте моего моей моему моим "
    "моих мою моем нашего нашей вашего вашей вашем вашу",
    "sk": "možné nedá príliš prosím nemôžem ďakujem mojom",
    "sl": "mogoče ima namesto prosim hvala mojega mojem moji mojo mojih še že",
    "sv": "huruvida endast istället tack hej",
    "sw": "au hii huu hapa yako lako yangu langu wangu unaweza ikiwa kati si bado mimi sisi wewe "
    "asante",
    "th": "ครับ คับ ค่ะ คะ นะ นะคะ นะครับ จ้ะ จ้า จ๊ะ ฮะ หน่อย สิ ล่ะ เถอะ ไหม มั้ย หรอ เหรอ ฉัน ผม "
    "ดิฉัน คุณ สามารถ สำหรับ ไม่มี ไม่ใช่ ไม่ได้ กรุณา โปรด ขอบคุณ สวัสดี",
    "tl": "po opo ho ba naman nga lang yung mga pag ma di upang ngunit wala salamat",
    "tr": "içinde fazla hala hâlâ merhaba teşekkürler teşekkür ederim",
    "uk": "не на або можна має за якщо лише може після при і й та що це цей ця ці як але чи у в з "
    "із зі до від для по про я ми ви ти він мій моя моє мої мене мені нас вас ваш наш ще вже дуже "
    "чому бо щоб так ні немає є був буде можу треба будь ласка дякую мого моєї мою моєму моїй "
    "цього цьому",
    "zh": "一直 不能 为什么 可能 他的 你的 她的 我想 我的 我要 没 没有 还没 还没有 非常 请问 谢谢 "
    "一個 不過 什麼 他們 但是 並且 來 個 們 對 對於 將 已經 後 從 您好 我們 於 會 沒 沒有 為 "
    "為什麼 由於 與 請 請問 謝謝 這 這些 這個 這樣 還 還沒 還沒有 還是 關於 雖然 嗎 說 无法 是否 "
    "必须 未 你好 麻烦 無法 必須 麻煩 喔 囉 嘛",
}

# These replace a list that is missing, garbled, in another script or full of content words.
REPLACEMENTS = {
    "ku": "ji di de bo ne bi ku ya yê yên li tê ye e ê û bike nayê nake tu nikare nikarî nikarim "
    "dikare ber be nehate hat hate jî lê an ez min te em me hûn we ew wî wê wan ev vê vî van xwe "
    "re ra ve na heye tune hîn hê pir gelek çi çima çawa ger eger bû spas ئەو ئەم لە بە بۆ کە و "
    "لەگەڵ من تۆ ئێمە ئێوە ئەوان هەر زۆر یان بەڵام نییە هەیە بوو تکایە سوپاس were hatiye dibe "
    "wekî ser",
    "ne": "गर्न लागि छैन छैनन् यो त्यो यी ती गर्नुहोस् एउटा मा वा भयो भएको गरिएको गरेको को का की ले "
    "लाई बाट सँग जब हो होइन भने यदि गर्ने सकेन पर्दछ हुन्छ भन्दा तर जहाँ र छ छन् छु थियो पनि म मेरो "
    "मलाई मैले हामी हाम्रो तपाईं तपाईंको उनी यस यसको के किन कसरी अझै धेरै सबै कुनै अनि नै कृपया "
    "धन्यवाद हजुर",
    "sr": "da je za ne na nije mogu sa se ili li kao koji koja koje od biti nisam samo su ako će "
    "iz nema može kada ali sam smo ste bio bila bilo moj moja moje mi ja vi on ona ono oni to taj "
    "ta ovo ovaj ova što šta zašto kako gde još već po do pre posle bez jer ni nisu ima treba "
    "molim hvala više",
    "ta": "ஒரு இந்த அந்த இது அது அல்லது இல்லை வேண்டுமா வேண்டும் வேண்டிய மற்றும் போது உள்ளது உள்ள க்கு இல் என "
    "என்று முடியாது முடியவில்லை நான் என் எனது எனக்கு நாங்கள் நீங்கள் உங்கள் அவர் அவர்கள் ஆனால் இன்னும் மிகவும் ஏன் "
    "என்ன எப்படி இருந்து மேலும் தயவுசெய்து நன்றி வணக்கம்",
    "ur": "میں نے کو کا کی کے سے پر تک اور یا لیکن مگر کہ جو جس جب اگر تو بھی ہی نہ نہیں ہے ہیں "
    "ہوں ہو تھا تھی تھے گا گی گے گیا گئی گئے ہوا ہوئی ہوئے ہوتا ہوتی ہونا رہا رہی رہے کر کرنا "
    "کرنے کرتا کرتی کرتے کریں کیا کیوں کیسے کب کہاں کون کوئی کچھ سب یہ وہ اس ان اسے انہیں ہم تم "
    "آپ میرا میری میرے مجھے ہمارا ہماری ہمیں اپنا اپنی اپنے ایک لیے لئے ساتھ بعد پہلے ابھی اب پھر "
    "بہت سکتا سکتی سکتے دیا والا والی والے ھے ھیں ھو نھیں جی براہ کرم مہربانی شکریہ",
    "vi": "à ạ ấy bị bởi các cái chưa chẳng cho chứ có còn của cũng đã đang đây để đến đều đó "
    "được gì hãy hay hoặc khi không là lại lắm mà mình mỗi một nào này nên nếu nha nhé nhỉ như "
    "nhưng những nữa ở ơi quá rất rồi sao sau sẽ thì tôi trên trong từ và vẫn vào vậy về vì với "
    "bạn tại thấy rằng nhiều nó họ",
}


def has_stop_list(language: str) -> bool:
    return language not in _UNCHECKED and bool(stop_list(language))


@cache
def stop_list(language: str) -> frozenset[str]:
    """Return a language's stop words, which are none if it has no list."""
    hesitations = set(_HESITATIONS.get(language, "").split())
    if language == "en":
        return ENGLISH | hesitations
    listed = _published(language) | set(ADDITIONS.get(language, "").split()) | hesitations
    joined = _TAKE_PREFIXES.get(language, "").split()
    listed |= {prefix + word for prefix in _PREFIXES.get(language, "") for word in joined}
    words = listed.difference(*(its.get(language, "").split() for its in (CONTENT_WORDS, VERDICTS)))
    return frozenset(word for word in words if " " not in word and any(map(str.isalpha, word)))


def _published(language: str) -> set[str]:
    replacement = set(REPLACEMENTS.get(language, "").split())
    words: set[str] = replacement or stopwordsiso.stopwords(language)
    if language == "lt":  # it was saved through the wrong code page
        return {word.encode("cp1252").decode("cp1257") for word in words}
    if language == "sr":
        return words | {word.translate(_SERBIAN) for word in words}
    return words
